package io.forelog.write;

import static java.util.Objects.requireNonNull;

import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.fault.Fault;
import io.forelog.format.EncodedFrames;
import io.forelog.pool.Workers;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Takes flushes from being cut to having a position. They are packed without the writer's lock, several at once and in any
 * order. They are placed under it, in order, since each starts where the one before has turned out to end.
 *
 * <p>Whoever starts a flush packs it, unless a helper has taken it first. A thread that has taken a flush packs it
 * without waiting for anything. So the wait for earlier flushes to be placed always ends.
 */
final class FlushPacking {
    private static final int MOST_HELPERS = Math.min(4, Runtime.getRuntime().availableProcessors());

    private final ReentrantLock lock;
    private final Condition changed;
    private final Workers workers;
    private final LifeCycle life;

    // Guarded by `lock`. Both are in order, and the buffer's size bounds them.
    private final Deque<Flush> unplaced = new ArrayDeque<>();
    private final Deque<Flush> untaken = new ArrayDeque<>();
    private int helpers;

    FlushPacking(ReentrantLock lock, Condition changed, Connection connection) {
        this.lock = lock;
        this.changed = changed;
        this.workers = connection.workers();
        this.life = connection.life();
    }

    /** With the lock held: takes in a flush that has just been cut. A plain one gets its position at once. */
    void add(Flush flush) {
        unplaced.add(flush);
        if (flush.segment.packs()) {
            untaken.add(flush);
        } else {
            flush.packed = true;
            placePacked();
        }
    }

    private void placePacked() {
        while (!unplaced.isEmpty() && unplaced.element().packed && life.failure() == null) {
            try {
                unplaced.remove().place();
            } catch (RuntimeException | Error e) {
                life.fail(e);
            }
        }
    }

    /** With the lock held: whether the size of some flush is known only by its upper bound. */
    boolean hasUnplaced() {
        return !unplaced.isEmpty();
    }

    /** With the lock held: whether a flush waits for someone to pack it. */
    boolean hasWork() {
        return !untaken.isEmpty() && life.failure() == null;
    }

    /** With the lock held: returns whether it is up to the caller, who starts that flush, to pack it. */
    boolean take(Flush flush) {
        return untaken.remove(flush);
    }

    /** Without the lock: returns when the flush has its position. */
    void awaitPlace(Flush flush) throws Fault {
        if (flush.packsItself) {
            pack(flush, flush.frames());
        }
        if (flush.isPlaced()) {
            return;
        }
        lock.lock();
        try {
            while (!flush.isPlaced()) {
                life.requireNotFailed();
                changed.awaitUninterruptibly();
            }
        } finally {
            lock.unlock();
        }
    }

    /** With the lock held, which it releases meanwhile: packs the oldest flush that waits for it. */
    void packNext() {
        Flush flush = untaken.remove();
        EncodedFrames frames = flush.frames();
        lock.unlock();
        try {
            pack(flush, frames);
        } finally {
            lock.lock();
        }
    }

    private void pack(Flush flush, EncodedFrames frames) {
        try {
            requireNonNull(flush.segment.packer).pack(frames);
        } catch (RuntimeException | Error e) {
            life.fail(e);
            return;
        }
        lock.lock();
        try {
            flush.packed = true;
            placePacked();
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** With the lock held: has other threads pack what cannot start yet. */
    void callHelpers() {
        try {
            for (; helpers < Math.min(MOST_HELPERS, untaken.size()); helpers++) {
                workers.execute(this::help);
            }
        } catch (RuntimeException | Error e) {
            life.fail(e);
        }
    }

    private void help() {
        lock.lock();
        try {
            while (hasWork()) {
                packNext();
            }
        } finally {
            helpers--;
            lock.unlock();
        }
    }
}
