package io.forelog.write;

import io.forelog.pool.Workers;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Runs a task when no flush has ended for a moment. It uses no timer while the log stays idle. Since the task costs a sync,
 * it waits longer for a slow writer: one whose last two flushes of records were more than a moment apart, but not long.
 */
final class IdleWatch {
    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long SLOW_WRITER_NANOS = TimeUnit.MILLISECONDS.toNanos(2500);

    private final ReentrantLock lock;
    private final Workers workers;
    private final Runnable whenIdle;

    // Guarded by `lock`, under which the task runs too.
    private boolean watching;
    private long recordsNanos;
    private long idleNanos;

    IdleWatch(ReentrantLock lock, Workers workers, Runnable whenIdle) {
        this.lock = lock;
        this.workers = workers;
        this.whenIdle = whenIdle;
        this.recordsNanos = workers.nanoTime() - SLOW_WRITER_NANOS;
    }

    void flushEnded(boolean hadRecords) {
        long now = workers.nanoTime();
        long pause = now - recordsNanos;
        recordsNanos = hadRecords ? now : recordsNanos;
        idleNanos = now
                + (hadRecords && pause >= QUIET_NANOS && pause < SLOW_WRITER_NANOS ? SLOW_WRITER_NANOS : QUIET_NANOS);
        watch(QUIET_NANOS);
    }

    private void watch(long nanos) {
        if (!watching) {
            // Without a timer the flush must be acknowledged all the same. The next one tries again.
            watching = workers.trySchedule(this::look, TimeUnit.NANOSECONDS.toMillis(nanos) + 1);
        }
    }

    private void look() {
        lock.lock();
        try {
            watching = false;
            long left = idleNanos - workers.nanoTime();
            if (left > 0) {
                watch(Math.min(left, QUIET_NANOS));
            } else {
                whenIdle.run();
            }
        } finally {
            lock.unlock();
        }
    }
}
