package io.forelog.write;

import io.forelog.storage.Traits;
import java.time.Duration;
import java.util.concurrent.locks.Condition;

/** Spaces flushes out on a storage where each has a price. The writer's lock guards it. */
final class FlushSpacing {
    private final boolean on;
    private final long leastNanos;
    private final int flushesInFlight;
    private final Condition hurried;

    private long lastStart;
    private long usualNanos;
    private boolean waiting;
    private boolean hurry;

    FlushSpacing(Traits traits, Condition hurried) {
        this.on = traits.pacing().isPresent();
        this.leastNanos = traits.pacing().orElse(Duration.ZERO).toNanos();
        this.flushesInFlight = traits.flushesInFlight();
        this.hurried = hurried;
        this.lastStart = System.nanoTime() - leastNanos;
    }

    boolean isOn() {
        return on;
    }

    /** Whether a thread is in {@link #awaitTurn}. The next flush is then that thread's. */
    boolean isWaiting() {
        return waiting;
    }

    // Without the spacing, all flushes would start at once with a record each, and everyone else wait for the last.
    long delayNanos(boolean besideAnother) {
        return on
                ? lastStart + Math.max(leastNanos, besideAnother ? usualNanos / flushesInFlight : 0) - System.nanoTime()
                : 0;
    }

    /** Waits, with the lock released, until the next flush may start. */
    void awaitTurn(GroupCommit<?> commit) {
        boolean interrupted = false;
        waiting = true;
        hurry = false;
        for (long left = delayNanos(!commit.isIdle()); left > 0 && !hurry; left = delayNanos(!commit.isIdle())) {
            try {
                hurried.awaitNanos(left);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        waiting = false;
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Ends the wait, since nothing more can be gained by it. */
    void hurry() {
        if (waiting) {
            hurry = true;
            hurried.signal();
        }
    }

    void started(Flush flush) {
        lastStart = flush.startNanos;
    }

    void ended(Flush flush) {
        if (waiting) {
            hurried.signal(); // It may have been the one to keep a distance from.
        }
        // One slow request must not hold the following ones back, so the estimate falls fast and rises slowly.
        long took = flush.endNanos - flush.startNanos;
        usualNanos = usualNanos == 0
                ? took
                : took < usualNanos ? (usualNanos + took) / 2 : Math.min(took, usualNanos + usualNanos / 32 + 1);
    }
}
