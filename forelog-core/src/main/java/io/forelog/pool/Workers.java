package io.forelog.pool;

import java.util.concurrent.CompletableFuture;

/**
 * Runs a log's background work. No blocking call may rely on a task being started: whoever needs the result of work
 * that has not begun does that work itself.
 */
public interface Workers extends AutoCloseable {
    /** Runs the task soon, on another thread. It may block. */
    void execute(Runnable task);

    /** Whether other tasks wait for a thread. One that could go on for ever should then end, and hand itself in again. */
    default boolean othersAreWaiting() {
        return false;
    }

    /** Runs the task after a delay, unless this is closed first. It must not block. */
    void schedule(Runnable task, long delayMillis);

    /** Like {@link #schedule}, for a caller who must not fail by it and will come again. Returns whether it worked. */
    default boolean trySchedule(Runnable task, long delayMillis) {
        try {
            schedule(task, delayMillis);
            return true;
        } catch (RuntimeException | OutOfMemoryError e) {
            System.getLogger("io.forelog").log(System.Logger.Level.WARNING, "no thread for a timer", e);
            return false;
        }
    }

    /** Runs the task, and waits for it no longer than that, whatever it is stuck in. Returns whether it has ended. */
    default boolean runWithin(Runnable task, long millis) {
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        execute(() -> {
            try {
                task.run();
            } finally {
                ended.complete(true);
            }
        });
        schedule(() -> ended.complete(false), millis);
        return ended.join();
    }

    /** The time by which delays pass, as {@link System#nanoTime} has it. */
    default long nanoTime() {
        return System.nanoTime();
    }

    /** Returns when at least that much of this time has passed. */
    default void pause(long nanos) {
        Uninterruptibly.sleepAtLeast(nanos);
    }

    /** Drops scheduled tasks. Tasks that are handed in afterwards are ignored. */
    @Override
    void close();
}
