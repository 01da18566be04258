package io.forelog.write;

import io.forelog.runtime.GuardedFuture;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The future of an append, or a stage that derives from one. */
final class AppendFuture<T> extends GuardedFuture<T> {
    private final Callbacks callbacks;

    // Set before an append's future is linked in.
    long flush;
    long sequence;

    volatile @Nullable AppendFuture<Long> next;

    AppendFuture(Callbacks callbacks) {
        this.callbacks = callbacks;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new AppendFuture<>(callbacks);
    }

    @Override
    public T join() {
        requireMayWait();
        // A callback may be a timeout, which must end this wait.
        if (flush > 0 && !isDone() && isBare()) {
            callbacks.flushFor(flush);
        }
        return super.join();
    }

    /** Whether nothing runs when it completes. */
    boolean isBare() {
        return getNumberOfDependents() == 0;
    }

    @Override
    protected void requireOutside() {
        callbacks.requireOutside();
    }
}
