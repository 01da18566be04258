package io.forelog.write;

import io.forelog.pool.Workers;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Runs a task when no flush has ended for a moment. It uses no timer while the log stays idle. Since the task costs a sync,
 * it waits longer for a writer whose pauses have been short.
 */
final class IdleWatch {
    private static final long QUIET_MILLIS = 200;
    private static final long SLOW_WRITER_MILLIS = 2500;

    private final ReentrantLock lock;
    private final Workers workers;
    private final Runnable whenIdle;

    // Guarded by `lock`, under which the task runs too.
    private boolean watching;
    private boolean flushed;
    private long quietMillis = QUIET_MILLIS;

    /** When the log went idle; empty once records have come again. */
    private OptionalLong idleSince = OptionalLong.empty();

    IdleWatch(ReentrantLock lock, Workers workers, Runnable whenIdle) {
        this.lock = lock;
        this.workers = workers;
        this.whenIdle = whenIdle;
    }

    void flushEnded(boolean hadRecords) {
        if (hadRecords && idleSince.isPresent()) {
            long pauseMillis = TimeUnit.NANOSECONDS.toMillis(workers.nanoTime() - idleSince.getAsLong());
            quietMillis = quietMillis + pauseMillis < SLOW_WRITER_MILLIS ? SLOW_WRITER_MILLIS : QUIET_MILLIS;
            idleSince = OptionalLong.empty();
        }
        flushed = watching;
        watch();
    }

    private void watch() {
        if (!watching) {
            try {
                workers.schedule(this::look, quietMillis);
                watching = true;
            } catch (RuntimeException | OutOfMemoryError e) {
                // The flush must be acknowledged all the same. The next one tries again.
                System.getLogger("io.forelog").log(System.Logger.Level.WARNING, "no thread for a timer", e);
            }
        }
    }

    private void look() {
        lock.lock();
        try {
            watching = false;
            if (flushed) {
                flushed = false;
                watch();
            } else {
                idleSince = idleSince.isPresent() ? idleSince : OptionalLong.of(workers.nanoTime());
                whenIdle.run();
            }
        } finally {
            lock.unlock();
        }
    }
}
