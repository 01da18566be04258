package io.forelog.runtime;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A future that is completed in turn with others. A callback that would wait for it is refused, since only its own thread could complete it. */
public abstract class GuardedFuture<T> extends CompletableFuture<T> {
    /** Throws if the current thread is the one that completes these futures. */
    protected abstract void requireOutside();

    @Override
    public T join() {
        requireMayWait();
        return super.join();
    }

    @Override
    public final T get() throws InterruptedException, ExecutionException {
        requireMayWait();
        return super.get();
    }

    @Override
    public final T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        requireMayWait();
        return super.get(timeout, unit);
    }

    protected final void requireMayWait() {
        if (!isDone()) {
            requireOutside();
        }
    }
}
