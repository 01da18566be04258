package io.forelog.archive;

import io.forelog.pool.Workers;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Runs a task by the earliest time that anyone has asked for, or at once while it is urgent; one run at a time. However often it is set, few timers are
 * outstanding. Thread-safe; the task runs without its lock.
 */
final class Alarm {
    /** Far enough for any delay, and safe to add to a time. */
    private static final long MOST_NANOS = Long.MAX_VALUE / 4;

    private final Workers workers;
    private final Runnable task;
    private final BooleanSupplier urgent;

    // Guarded by this.
    private boolean set;
    private long dueNanos;
    private long notBeforeNanos;
    private boolean running;
    private boolean ticking;
    private long tickNanos;

    /** The condition takes no lock. It is tested after each run, and on {@link #check}. */
    Alarm(Workers workers, Runnable task, BooleanSupplier urgent) {
        this.urgent = urgent;
        this.workers = workers;
        this.task = task;
        this.notBeforeNanos = workers.nanoTime();
    }

    /** Has a run start within that time, or as soon after it as the present run and a pause allow. */
    synchronized void within(long millis) {
        long due = workers.nanoTime() + nanos(millis);
        if (!set || due - dueNanos < 0) {
            set = true;
            dueNanos = due;
        }
        arm();
    }

    synchronized void check() {
        arm();
    }

    /** Lets no run start for that long. */
    synchronized void pause(long millis) {
        notBeforeNanos = workers.nanoTime() + nanos(millis);
    }

    private static long nanos(long millis) {
        return Math.min(MOST_NANOS, TimeUnit.MILLISECONDS.toNanos(millis));
    }

    private void arm() {
        boolean atOnce = !running && urgent.getAsBoolean();
        if (running || !(set || atOnce)) {
            return;
        }
        long now = workers.nanoTime();
        long wait = Math.max(atOnce ? 0 : dueNanos - now, notBeforeNanos - now);
        if (wait <= 0 && start()) {
            return;
        }
        long tick = now + Math.max(0, wait);
        if (!ticking || tick - tickNanos < 0) {
            tickNanos = tick;
            ticking = workers.trySchedule(() -> tick(tick), Math.max(1, (wait + 999_999) / 1_000_000));
        }
    }

    private boolean start() {
        try {
            workers.execute(this::run);
        } catch (RuntimeException | OutOfMemoryError e) {
            System.getLogger("io.forelog").log(System.Logger.Level.WARNING, "no thread for shipping", e);
            return false; // The caller may be acknowledging a flush, which must not fail by this.
        }
        set = false;
        running = true;
        return true;
    }

    private synchronized void tick(long nanos) {
        ticking = ticking && nanos != tickNanos;
        arm();
    }

    private void run() {
        try {
            task.run();
        } finally {
            ended();
        }
    }

    private synchronized void ended() {
        running = false;
        arm();
    }
}
