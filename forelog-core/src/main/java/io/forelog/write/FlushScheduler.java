package io.forelog.write;

import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.fault.Fault;
import io.forelog.pool.Workers;
import io.forelog.storage.Traits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Lends threads to the flushes that {@link GroupCommit} allows, and tells callers what it decides.
 *
 * <p>There is no timer, but for a storage's {@link FlushSpacing}. A caller who waits and finds no flush running does the flush,
 * and whatever arrives meanwhile is the next one. Background threads flush for callers who do not wait.
 */
final class FlushScheduler {
    /** Giving way a few times is cheaper than parking and being woken, when a flush is short. */
    private static final int YIELDS_BEFORE_PARKING = 32;

    private final ReentrantLock lock;
    private final Condition changed;
    private final FlushIo io;
    private final FutureCompleter completer;
    private final Workers workers;
    private final LifeCycle life;
    private final int overlapBytes;
    private final Runnable background = this::flushInBackground;

    // Guarded by `lock`.
    private final WriteBuffer buffer;
    private final FlushPacking packing;
    private final GroupCommit<Flush> commit;
    private final Waiters waiters = new Waiters();
    private final FlushSpacing spacing;
    private final Gathering gathering = new Gathering();
    private boolean backgroundCalled;

    /** Whether a thread is in {@link #syncForAll}, and the written flushes that it has yet to take. */
    private boolean syncing;

    private final List<Flush> unsynced = new ArrayList<>();

    FlushScheduler(
            ReentrantLock lock,
            Condition changed,
            WriteBuffer buffer,
            FlushPacking packing,
            FlushIo io,
            FutureCompleter completer,
            Connection connection) {
        Traits traits = connection.storage().traits();
        this.lock = lock;
        this.changed = changed;
        this.buffer = buffer;
        this.packing = packing;
        this.io = io;
        this.completer = completer;
        this.workers = connection.workers();
        this.life = connection.life();
        this.overlapBytes = traits.overlapBytes();
        this.commit = new GroupCommit<>(traits.flushesInFlight(), overlapBytes);
        this.spacing = new FlushSpacing(traits, lock.newCondition());
        life.onChange(this::lifeChanged);
    }

    long lastDurable() {
        return commit.lastDurable();
    }

    /** With the lock held: has the bytes that were added last flushed, though no one will wait for them. */
    void flushSoon() {
        commit.leaveUnattended(buffer.lastFlush());
        callBackground();
    }

    /** Called with the lock held, which it releases. Returns when that flush and all before it are durable. */
    @SuppressWarnings("ThreadPriorityCheck")
    void unlockAndAwait(long number) throws Fault {
        Flush own;
        try {
            if (!commit.hasStarted(number)) {
                gathering.arrived();
            }
            own = takeFor(number);
        } finally {
            lock.unlock();
        }
        if (own != null) {
            run(own, false);
        }
        int yields = spacing.isOn() ? 0 : YIELDS_BEFORE_PARKING;
        for (int round = 0; !commit.isDurable(number); round++) {
            if (commit.isIdle() ? gathering.isOn(System.nanoTime()) : round < yields) {
                Thread.yield();
            } else {
                leadOrSleep(number, round >= yields);
            }
        }
    }

    private void leadOrSleep(long number, boolean maySleep) throws Fault {
        Flush flush;
        Waiters.Waiter waiter = null;
        lock.lock();
        try {
            flush = takeFor(number);
            if (flush == null && !commit.isDurable(number)) {
                if (commit.hasFailed()) {
                    throw life.unknownOutcome();
                }
                // While others are gathering, no running flush would wake it.
                waiter = maySleep && !(commit.isIdle() && mayStart()) ? waiters.add(number) : null;
            }
        } finally {
            lock.unlock();
        }
        if (flush != null) {
            run(flush, false);
        } else if (waiter != null) {
            waiter.sleep();
        }
    }

    /** With the lock held, which it releases meanwhile: runs a flush, packs one, or waits until something has changed. */
    @SuppressWarnings("WaitNotInLoop") // The caller has the loop.
    void help() {
        spacing.hurry();
        Flush flush = take();
        if (flush == null) {
            if (packing.hasWork()) {
                packing.packNext();
            } else if (!isSettled()) {
                changed.awaitUninterruptibly();
            }
            return;
        }
        lock.unlock();
        try {
            run(flush, false);
        } finally {
            lock.lock();
        }
    }

    /** Like {@link #help}, for a caller who has more to add. While others are writing, it does better to be ready for that. */
    @SuppressWarnings("WaitNotInLoop") // The caller has the loop.
    void helpForRoom() {
        if (backgroundCalled && buffer.bufferedBytes() > buffer.waitingBytes() && !packing.hasWork()) {
            changed.awaitUninterruptibly();
        } else {
            help();
        }
    }

    /** With the lock held: returns when all bytes added so far are durable or lost, and their futures are due. */
    void helpUntilAnswered() {
        long last = buffer.lastFlush();
        while (!commit.isDurable(last) && !commit.hasFailed()) {
            help();
        }
    }

    /** With the lock held: whether no flush is running, and none will. */
    boolean isSettled() {
        return commit.isSettled(buffer.lastFlush());
    }

    private boolean mayStart() {
        return !spacing.isWaiting() && life.failure() == null && commit.mayStart(buffer.waitingBytes());
    }

    /** A caller whose own bytes are on their way leads no other flush, which would only delay its return. */
    private @Nullable Flush takeFor(long number) {
        return commit.hasStarted(number) || gathering.isOn(System.nanoTime()) ? null : takeInTurn();
    }

    /** May release the lock to wait for the turn. */
    private @Nullable Flush takeInTurn() {
        if (buffer.hasFullFlush()) {
            spacing.hurry();
        } else if (mayStart() && isEarly()) {
            spacing.awaitTurn(commit);
        }
        return take();
    }

    private boolean isEarly() {
        return spacing.delayNanos(!commit.isIdle()) > 0 && !buffer.hasFullFlush();
    }

    private @Nullable Flush take() {
        if (!mayStart()) {
            return null;
        }
        Flush flush = buffer.take();
        flush.packsItself = packing.take(flush);
        flush.startNanos = System.nanoTime();
        flush.packedNanos = flush.startNanos;
        flush.callers = gathering.started();
        spacing.started(flush);
        commit.start(flush);
        callBackground();
        return flush;
    }

    private void callBackground() {
        if (buffer.hasFullFlush()) {
            spacing.hurry();
        }
        if (packing.hasWork() && !mayStart()) {
            packing.callHelpers();
        }
        if (!backgroundCalled && commit.needsBackground(buffer.waitingBytes()) && mayStart()) {
            backgroundCalled = true;
            try {
                workers.execute(background);
            } catch (RuntimeException | Error e) {
                life.fail(e);
            }
        }
    }

    private void flushInBackground() {
        Flush flush;
        lock.lock();
        try {
            backgroundCalled = false;
            flush = takeInTurn();
        } finally {
            lock.unlock();
        }
        while (flush != null) {
            flush = run(flush, true);
        }
    }

    /** Runs a flush without the lock, and returns the next one to run if this is a background thread. */
    private @Nullable Flush run(Flush flush, boolean inBackground) {
        List<Flush> alone = List.of(flush);
        if (!write(flush)) {
            return end(alone, false, inBackground);
        }
        if (flush.mostBytes > overlapBytes) {
            lock.lock();
            try {
                // In bulk the memory goes back now, so that writing goes on beside the sync.
                buffer.release(flush);
                changed.signalAll();
                if (!flush.startsSegment && syncing) {
                    unsynced.add(flush);
                    return inBackground ? takeNext() : null;
                }
                if (!flush.startsSegment && inBackground) {
                    return syncForAll(flush);
                }
            } finally {
                lock.unlock();
            }
        }
        return end(alone, sync(alone), inBackground);
    }

    /**
     * With the lock held, which it releases meanwhile: syncs that flush, and then those that others have written since, until
     * there are none. So a bulk write takes two or three threads, however far the storage lags.
     */
    private @Nullable Flush syncForAll(Flush own) {
        syncing = true;
        for (List<Flush> written = List.of(own); !written.isEmpty(); ) {
            lock.unlock();
            try {
                end(written, life.failure() == null && sync(written), false);
            } finally {
                lock.lock();
            }
            written = List.copyOf(unsynced);
            unsynced.clear();
        }
        syncing = false;
        return takeNext();
    }

    private @Nullable Flush takeNext() {
        Flush next = isEarly() || workers.othersAreWaiting() ? null : take();
        callBackground();
        return next;
    }

    /** Here and below, false means that the log has failed. */
    private boolean write(Flush flush) {
        try {
            if (!flush.isPlaced()) {
                packing.awaitPlace(flush);
                flush.packedNanos = System.nanoTime();
            }
            io.write(flush);
            return true;
        } catch (IOException | RuntimeException | Error e) {
            return fail(e);
        }
    }

    /** A flush that starts a segment comes alone. */
    private boolean sync(List<Flush> flushes) {
        try {
            io.sync(flushes);
            if (flushes.get(0).startsSegment) {
                awaitOldest(flushes.get(0));
                io.nameSegment(flushes.get(0));
            }
            return true;
        } catch (IOException | RuntimeException | Error e) {
            return fail(e);
        }
    }

    private boolean fail(Throwable cause) {
        life.fail(cause instanceof IOException error ? io.explain(error) : cause);
        return false;
    }

    /** Without the lock: takes note that those have left the storage. */
    private @Nullable Flush end(List<Flush> flushes, boolean stored, boolean wantsNext) {
        Flush next = null;
        List<Waiters.Waiter> due;
        lock.lock();
        try {
            for (Flush flush : flushes) {
                commit.ended(flush.number, stored);
                if (flush.hasFrames()) {
                    buffer.release(flush);
                }
            }
            answer();
            if (wantsNext) {
                next = takeNext();
            } else {
                callBackground();
            }
            due = waiters.takeDue(commit, mayStart());
            changed.signalAll();
        } finally {
            lock.unlock();
        }
        Waiters.wake(due);
        return next;
    }

    private void awaitOldest(Flush flush) throws Fault {
        lock.lock();
        try {
            while (!commit.isOldest(flush.number)) {
                life.requireNotFailed();
                changed.awaitUninterruptibly();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Gives each flush whose fate is settled to those who wait for it, in order. */
    private void answer() {
        if (life.failure() != null) {
            List<Flush> lost = commit.fail();
            while (buffer.waitingBytes() > 0) {
                lost.add(buffer.take());
            }
            lost.forEach(flush -> completer.lost(flush.futures, life.unknownOutcome()));
            spacing.hurry();
            return;
        }
        // Readers come first, so that whoever is told of a record can read it.
        for (Flush flush = commit.nextStored(); flush != null; flush = commit.nextStored()) {
            spacing.ended(flush);
            io.publish(flush);
            commit.acknowledge();
            if (commit.isIdle() && !spacing.isOn()) {
                gathering.ended(flush.callers, flush.startNanos, flush.endNanos);
            }
            completer.durable(flush.futures);
        }
    }

    private void lifeChanged() {
        lock.lock();
        try {
            answer();
            Waiters.wake(waiters.takeDue(commit, false));
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }
}
