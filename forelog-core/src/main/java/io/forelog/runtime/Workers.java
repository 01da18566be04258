package io.forelog.runtime;

import io.forelog.storage.support.Uninterruptibly;
import java.util.concurrent.CountDownLatch;

/**
 * Runs a log's background work. No blocking call of a platform thread may rely on a task being started: whoever needs the result of work
 * that has not begun does that work itself. A virtual thread leaves slow flushes to a task, and the log fails if no thread can be had for that.
 */
public interface Workers extends AutoCloseable {
    /** Starts one task again and again. It is what a {@link Job} is built on. */
    interface Trigger {
        /**
         * Has the task run after that time, in the place of any time that was set before. It allocates nothing and cannot fail:
         * where no thread can be had, the task starts later.
         */
        void fireIn(long nanos);
    }

    /** Runs the task soon, on another thread. It may block. This throws if no thread can be had. */
    void execute(Runnable task);

    /** Returns a trigger that lasts until this is closed. */
    Trigger newTrigger(Runnable task);

    /** Runs the task, and waits for it no longer than that, whatever it is stuck in. Returns whether it has ended. */
    default boolean runWithin(Runnable task, long millis) {
        CountDownLatch ended = new CountDownLatch(1);
        execute(() -> {
            try {
                task.run();
            } finally {
                ended.countDown();
            }
        });
        return Uninterruptibly.await(ended, millis);
    }

    /** The time by which delays pass, as {@link System#nanoTime} has it. */
    default long nanoTime() {
        return System.nanoTime();
    }

    /** Returns when at least that much of this time has passed. */
    default void pause(long nanos) {
        Uninterruptibly.sleepAtLeast(nanos);
    }

    /** Ends the triggers. Tasks that are handed in afterwards are ignored. */
    @Override
    void close();
}
