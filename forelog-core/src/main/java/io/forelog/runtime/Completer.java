package io.forelog.runtime;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes the futures of one job, and knows the thread that is completing them. Thread-safe. */
public final class Completer {
    private final String location;
    private volatile @Nullable Thread thread;

    public Completer(String location) {
        this.location = location;
    }

    public <T> CompletableFuture<T> newFuture() {
        return new GuardedFuture<>() {
            @Override
            public <U> CompletableFuture<U> newIncompleteFuture() {
                return newFuture();
            }

            @Override
            protected void requireOutside() {
                if (Thread.currentThread().equals(thread)) {
                    throw new IllegalStateException(location + ": a callback waits for a future of its own log, which"
                            + " cannot complete before that callback returns. Chain the futures with thenCompose");
                }
            }
        };
    }

    /** Runs a task that completes some of those futures. */
    public void complete(Runnable task) {
        Thread outer = Thread.currentThread().equals(thread) ? thread : null;
        thread = Thread.currentThread();
        try {
            task.run();
        } finally {
            thread = outer;
        }
    }
}
