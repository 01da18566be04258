package io.forelog.write;

import static java.util.Objects.requireNonNull;

import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.fault.Fault;
import io.forelog.format.RecordList;
import io.forelog.format.SegmentEntry;
import io.forelog.manifest.OwnerState;
import io.forelog.manifest.Snapshot;
import io.forelog.manifest.SpaceReclaimer;
import io.forelog.pool.IoTask;
import io.forelog.storage.SegmentId;
import io.forelog.watch.WriteMeter;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The way in for records, and for work that needs them held back. It takes the lock for {@link Intake}, and arranges for each caller to hear
 * of its flush. One lock guards the whole write path, and is never held during I/O.
 */
public final class LogWriter {
    public static final long ANY_SEQUENCE = -1;
    public static final long NOT_TAKEN = -1;

    private final LifeCycle life;
    private final OwnerState state;
    private final FutureCompleter completer;
    private final boolean vouchesWhenIdle;

    // Guarded by `lock`.
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final WriteBuffer buffer;
    private final FlushScheduler scheduler;
    private final SegmentSupply supply;
    private final Successors successors;
    private final SizeLimits limits;
    private final WriteMeter meter = new WriteMeter(System.nanoTime());
    private final List<LongConsumer> afterFlush = new ArrayList<>();
    private final IdleWatch idleWatch;
    private final Intake intake;
    private long lastFlushWithWrites;

    public LogWriter(
            Connection connection,
            OwnerState state,
            SpaceReclaimer reclaimer,
            WriteSettings settings,
            @Nullable ActiveSegment resumed,
            Function<IOException, Throwable> publicError) {
        this.life = connection.life();
        this.state = state;
        this.vouchesWhenIdle = connection.storage().traits().pacing().isEmpty();
        FlushPacking packing = new FlushPacking(lock, changed, connection);
        PackerSupply packers = new PackerSupply(lock, connection.packers(), state);
        this.buffer = new WriteBuffer(settings.bufferBytes(), packing, resumed);
        this.supply = new SegmentSupply(lock, changed, connection, reclaimer, state.epoch(), settings);
        this.successors = new Successors(lock, supply, packers, state, connection, settings);
        this.limits = new SizeLimits(
                settings, state, lock, changed, connection.storage().traits());
        this.completer = new FutureCompleter(connection.workers(), publicError, this::flushForCallback);
        this.idleWatch = new IdleWatch(lock, connection.workers(), this::whenIdle);
        FlushIo io = new FlushIo(state, reclaimer, this::flushEnded, meter, connection);
        this.scheduler = new FlushScheduler(lock, changed, buffer, packing, io, completer, connection);
        this.intake = new Intake(
                lock,
                changed,
                connection,
                state,
                settings,
                new Intake.Parts(buffer, scheduler, packing, packers, supply, limits));
    }

    /**
     * Adds records and waits until they are durable. Here and below they are a {@code byte[]}, a {@link ByteBuffer}
     * or a {@link RecordList}: a common type would cost an allocation for each record.
     */
    public long append(Object records, long expectedFirst) throws Fault {
        long sequence;
        lock.lock();
        try {
            sequence = addOrCount(records, expectedFirst, true);
        } catch (Fault | RuntimeException | Error e) {
            lock.unlock();
            throw e;
        }
        scheduler.unlockAndAwait(buffer.lastFlush());
        return sequence;
    }

    public long write(Object records, long expectedFirst) throws Fault {
        return write(records, expectedFirst, true);
    }

    /** Returns {@link #NOT_TAKEN} in the place of any wait. */
    public long tryWrite(Object records, long expectedFirst) throws Fault {
        return write(records, expectedFirst, false);
    }

    private long write(Object records, long expectedFirst, boolean mayWait) throws Fault {
        lock.lock();
        try {
            long sequence = addOrCount(records, expectedFirst, mayWait);
            if (sequence == NOT_TAKEN) {
                meter.refused();
            } else {
                lastFlushWithWrites = buffer.lastFlush();
            }
            scheduler.flushSoon();
            return sequence;
        } finally {
            lock.unlock();
        }
    }

    /** Like {@link #write}, for a caller who will sync: no flush starts before that, unless it is a full one. */
    public void collect(RecordList records, long expectedFirst, boolean startsFrame) throws Fault {
        lock.lock();
        try {
            ActiveSegment segment = buffer.segment();
            if (startsFrame && segment != null) {
                segment.encoder.endFrame();
            }
            intake.add(records, expectedFirst, true);
            if (buffer.hasFullFlush()) {
                scheduler.flushSoon();
            }
        } finally {
            lock.unlock();
        }
    }

    public CompletableFuture<Long> appendAsync(Object records, long expectedFirst) {
        AppendFuture<Long> future = completer.promise(life);
        boolean added = false;
        lock.lock();
        try {
            long sequence = addOrCount(records, expectedFirst, true);
            buffer.futures().add(future, sequence);
            added = true;
            scheduler.flushSoon();
            return future;
        } catch (Fault e) {
            return completer.refused(e);
        } finally {
            lock.unlock();
            if (!added) {
                completer.withdraw(future);
            }
        }
    }

    /** Returns the way in for a caller who orders its records under a lock of its own. No other may add records then. */
    public Staging staging() {
        return new Staging();
    }

    /** Takes an append apart, so that the caller's lock need be held only while the records are added. */
    public final class Staging {
        /** May wait for callbacks, so it comes before that lock. The future must be added or withdrawn. */
        public CompletableFuture<Long> promise() {
            return completer.promise(life);
        }

        public void withdraw(CompletableFuture<Long> promise) {
            completer.withdraw((AppendFuture<Long>) promise);
        }

        /**
         * Adds records, and returns the number of their flush.
         *
         * @param reserveBytes how much of the cap or the ring they must leave; if negative, they may pass the cap
         * @param promise gets that result when they are durable
         * @param attended whether the caller will {@link #await} the flush, so that no other thread need start it
         */
        public long add(
                RecordList records,
                long expectedFirst,
                long reserveBytes,
                @Nullable CompletableFuture<Long> promise,
                long result,
                boolean attended)
                throws Fault {
            lock.lock();
            try {
                limits.leave(reserveBytes);
                intake.add(records, expectedFirst, true);
                // Such records are read one here and one there.
                requireNonNull(buffer.segment()).encoder.endIndexedFrame();
                if (promise != null) {
                    buffer.futures().add((AppendFuture<Long>) promise, result);
                } else if (!attended) {
                    lastFlushWithWrites = buffer.lastFlush();
                }
                if (!attended) {
                    scheduler.flushSoon();
                }
                return buffer.lastFlush();
            } finally {
                lock.unlock();
            }
        }

        /** Has the next records start a segment, so that the active one gets its index. */
        public void endSegment() {
            lock.lock();
            try {
                ActiveSegment segment = buffer.segment();
                if (segment != null) {
                    segment.ended = true;
                }
            } finally {
                lock.unlock();
            }
        }

        /** The caller may try again, so it says itself what was refused in the end. */
        public void countRefusal() {
            lock.lock();
            try {
                meter.refused();
            } finally {
                lock.unlock();
            }
        }

        public void await(long flush) throws Fault {
            lock.lock();
            scheduler.unlockAndAwait(flush);
        }
    }

    /** Waits until all records so far are durable, and returns the sequence after them. */
    public long sync() throws Fault {
        long end;
        lock.lock();
        try {
            life.requireReadable();
            life.requireNotFailed();
            end = intake.nextSequence;
        } catch (Fault | RuntimeException e) {
            lock.unlock();
            throw e;
        }
        scheduler.unlockAndAwait(buffer.lastFlush());
        return end;
    }

    public CompletableFuture<Long> syncAsync() {
        AppendFuture<Long> future = completer.promise(life);
        boolean added = false;
        lock.lock();
        try {
            life.requireReadable();
            life.requireNotFailed();
            if (scheduler.lastDurable() >= buffer.lastFlush()) {
                return CompletableFuture.completedFuture(intake.nextSequence);
            }
            buffer.futuresOfLastFlush().add(future, intake.nextSequence);
            added = true;
            scheduler.flushSoon();
            return future;
        } catch (Fault e) {
            return completer.refused(e);
        } finally {
            lock.unlock();
            if (!added) {
                completer.withdraw(future);
            }
        }
    }

    private long addOrCount(Object records, long expectedFirst, boolean mayWait) throws Fault {
        try {
            return intake.add(records, expectedFirst, mayWait);
        } catch (Fault | IllegalArgumentException e) {
            meter.refused();
            throw e;
        }
    }

    private void flushEnded(Flush flush) {
        idleWatch.flushEnded(flush.records > 0);
        for (int i = 0; i < afterFlush.size(); i++) {
            afterFlush.get(i).accept(flush.records > 0 ? flush.bytes : 0);
        }
    }

    // Until something vouches for the last flush, damage to it would pass for a torn tail.
    private void whenIdle() {
        if (intake.paused || life.state() != LifeCycle.State.OPEN || !scheduler.isSettled()) {
            return;
        }
        if (vouchesWhenIdle && buffer.segment() != null && intake.lastFlushWithRecords == scheduler.lastDurable()) {
            buffer.reserve(0).addEmptyFrame();
            scheduler.flushSoon();
        } else {
            buffer.shrink();
        }
    }

    private void flushForCallback() {
        lock.lock();
        try {
            scheduler.helpUntilAnswered();
        } finally {
            lock.unlock();
        }
    }

    /** Sets who makes room when the log is full. */
    public void makeRoomWith(RoomMaker roomMaker) {
        lock.lock();
        try {
            limits.makeRoomWith(roomMaker);
        } finally {
            lock.unlock();
        }
    }

    /** Sets a task that runs under the lock when a segment is started. */
    public void afterEachRoll(Runnable task) {
        lock.lock();
        try {
            intake.afterRoll = task;
        } finally {
            lock.unlock();
        }
    }

    /** Adds a task that runs under the lock when a flush has become durable. It gets the flush's size, or 0 if that has no records. */
    public void afterEachFlush(LongConsumer task) {
        lock.lock();
        try {
            afterFlush.add(task);
        } finally {
            lock.unlock();
        }
    }

    /** Whether this owner has started a segment. */
    public boolean hasRolled() {
        return intake.rolled;
    }

    public WriteMeter.Reading reading() {
        lock.lock();
        try {
            return meter.read(buffer.bufferedBytes(), System.nanoTime());
        } finally {
            lock.unlock();
        }
    }

    public SegmentId newSegmentId() {
        lock.lock();
        try {
            return supply.nextId();
        } finally {
            lock.unlock();
        }
    }

    /** Holds appends back, flushes what waits, and runs the work. Appends go on from the end that it leaves. */
    public void pauseFor(IoTask work) throws IOException {
        pause();
        try {
            life.requireWritable();
            work.run();
        } finally {
            resume();
        }
    }

    /**
     * Within {@link #pauseFor}, before a truncation: returns an empty segment that the same swap may name as the active one, or null.
     *
     * @param last the segment that will be the last without it
     */
    public @Nullable SegmentEntry successorAt(long sequence, @Nullable SegmentEntry last) throws IOException {
        return successors.start(sequence, last, intake.lastFlushWithRecords);
    }

    private void pause() {
        lock.lock();
        try {
            while (intake.paused) {
                changed.awaitUninterruptibly();
            }
            intake.paused = true;
            while (!scheduler.isSettled()) {
                scheduler.help();
            }
        } finally {
            lock.unlock();
        }
    }

    private void resume() throws IOException {
        ActiveSegment sealed = null;
        lock.lock();
        try {
            ActiveSegment successor = successors.finish();
            Snapshot now = state.known();
            intake.nextSequence = now.nextSequence();
            if (successor != null) {
                sealed = buffer.segment();
                intake.switchTo(successor);
            } else if (!now.manifest().lastIsActive()) {
                sealed = buffer.segment();
                buffer.switchTo(null);
                // A later segment must have a later id than any that was rewritten before this.
                supply.discard();
            }
        } finally {
            intake.paused = false;
            changed.signalAll();
            lock.unlock();
        }
        if (sealed != null) {
            sealed.close();
        }
    }

    /**
     * Flushes what waits and closes the segments. The life cycle must be CLOSING, which keeps appends out.
     *
     * @return whether records were lost whose callers cannot know it
     */
    public boolean close() throws IOException {
        pause();
        ActiveSegment last;
        boolean lostWrites;
        lock.lock();
        try {
            supply.discard();
            last = buffer.segment();
            buffer.switchTo(null);
            buffer.shrink();
            lostWrites = lastFlushWithWrites > scheduler.lastDurable();
        } finally {
            intake.paused = false;
            changed.signalAll();
            lock.unlock();
        }
        if (last != null) {
            Closeable segment = last::close;
            try (segment) {
                if (life.failure() == null) {
                    state.ownership().endAppending(state.known().manifest());
                }
            } catch (IOException e) {
                life.fail(e);
                throw life.unknownOutcome();
            }
        }
        return lostWrites;
    }

    /** After {@link #close}: returns when every future is complete. */
    public void completeFutures() {
        completer.finish();
    }
}
