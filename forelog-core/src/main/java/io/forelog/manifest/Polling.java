package io.forelog.manifest;

import io.forelog.pool.IoTask;
import io.forelog.storage.Storage;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Looks at the storage for what other processes have changed: soon after a reader has begun to wait, and then less and less
 * often, down to the storage's poll interval. Once the log is quiet, a storage that can {@linkplain Storage#watch tell of the next
 * change} is hardly looked at until it does. For one thread at a time.
 */
public final class Polling {
    private static final long SHORTEST_PAUSE_NANOS = 500_000;

    /** A busy log would tell of each write, so it is polled. */
    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A storage may fail to tell, as when a directory is moved. */
    private static final long LONGEST_WATCH_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final Storage storage;
    private final IoTask look;
    private final long intervalNanos;

    /** When the storage was last asked to tell, or has told. */
    private volatile long watchNanos = System.nanoTime() - QUIET_NANOS;

    private volatile boolean watching;
    private volatile @Nullable Thread sleeper;

    /** The look reads the storage, and tells the followers of any change. */
    public Polling(Storage storage, IoTask look) {
        this.storage = storage;
        this.look = look;
        this.intervalNanos = storage.traits().pollInterval().toNanos();
    }

    /** Pauses for no more than that time, and then looks, unless the wait is done. */
    void step(long waitedNanos, long mostNanos, BooleanSupplier done) throws IOException {
        long pause = Math.min(intervalNanos, SHORTEST_PAUSE_NANOS + waitedNanos / 2);
        long quiet = System.nanoTime() - watchNanos;
        sleeper = Thread.currentThread(); // Before `watching` is read, so that a change either shows there or wakes it.
        try {
            if (watching) {
                LockSupport.parkNanos(this, Math.min(mostNanos, Math.min(LONGEST_WATCH_NANOS, pause + 4 * quiet)));
            } else if (pause < intervalNanos || quiet < QUIET_NANOS || !watch()) {
                LockSupport.parkNanos(this, Math.min(mostNanos, pause));
            }
        } finally {
            sleeper = null;
        }
        // Also at once after a watch has begun, which tells nothing of earlier changes.
        if (!done.getAsBoolean()) {
            look.run();
        }
    }

    private boolean watch() {
        watchNanos = System.nanoTime();
        watching = true;
        if (storage.watch(this::told)) {
            return true;
        }
        watching = false;
        return false;
    }

    private void told() {
        watchNanos = System.nanoTime();
        watching = false;
        LockSupport.unpark(sleeper);
    }
}
