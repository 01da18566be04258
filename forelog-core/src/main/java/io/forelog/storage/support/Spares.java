package io.forelog.storage.support;

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/** Keeps a few objects that are costly to make and serve one thread at a time, such as a codec's context. Thread-safe. */
public final class Spares<T> {
    private final BlockingQueue<T> idle =
            new ArrayBlockingQueue<>(Math.min(16, 2 * Runtime.getRuntime().availableProcessors()));

    /** Returns one that was given back, or null. */
    public @Nullable T take() {
        return idle.poll();
    }

    /** Returns false if there are enough, and the caller must release this one. */
    public boolean keep(T used) {
        return idle.offer(used);
    }
}
