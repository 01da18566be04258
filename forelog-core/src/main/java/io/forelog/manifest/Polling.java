package io.forelog.manifest;

import io.forelog.connection.Connection;
import io.forelog.pool.Workers;
import io.forelog.storage.Storage;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Looks at the storage for what other processes have changed: soon after a reader has begun to wait, and then less and less
 * often, down to the storage's poll interval. For one thread at a time.
 *
 * <p>Where the storage can be {@linkplain Storage#canPeek peeked at}, most looks are left out for a peek. Waking up for
 * that would cost more than the peek itself, so once the log is quiet, one thread peeks for all logs.
 */
public final class Polling {
    private static final long SHORTEST_PAUSE_NANOS = 500_000;

    /** A peek is only a hint. It misses damage, and files that are replaced. */
    private static final long LONGEST_WITHOUT_A_LOOK_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** What is polled. */
    public interface Subject {
        /** Reads the storage, and tells the followers of any change. */
        void look() throws IOException;

        /** Peeks, and returns whether that shows nothing new. Any thread may call it. */
        boolean seemsUnchanged() throws IOException;
    }

    private final Subject subject;
    private final Storage storage;
    private final Workers workers;
    private final long intervalNanos;
    private final AtomicBoolean watched = new AtomicBoolean();
    private volatile @Nullable Thread sleeper;
    private long lookedNanos = System.nanoTime();

    public Polling(Connection connection, Subject subject) {
        this.subject = subject;
        this.storage = connection.storage();
        this.workers = connection.workers();
        this.intervalNanos = storage.traits().pollInterval().toNanos();
    }

    /** Pauses for no more than that time, and then looks, unless the wait is done. */
    void step(long waitedNanos, long mostNanos, BooleanSupplier done) throws IOException {
        long pause = Math.min(intervalNanos, SHORTEST_PAUSE_NANOS + waitedNanos / 2);
        boolean peeks = storage.canPeek();
        if (peeks && pause == intervalNanos) {
            sleeper = Thread.currentThread();
            pause = isWatched() ? LONGEST_WITHOUT_A_LOOK_NANOS : pause;
        }
        LockSupport.parkNanos(this, Math.min(mostNanos, pause));
        sleeper = null;
        long now = System.nanoTime();
        if (!done.getAsBoolean() && (!peeks || now - lookedNanos >= LONGEST_WITHOUT_A_LOOK_NANOS || mayHaveChanged())) {
            lookedNanos = now;
            subject.look();
        }
    }

    private boolean isWatched() {
        if (watched.compareAndSet(false, true) && !workers.watch(this::peekForSleeper)) {
            watched.set(false);
        }
        return watched.get();
    }

    /** Returns whether it wants to be called again. */
    private boolean peekForSleeper() {
        Thread thread = sleeper;
        if (thread == null) {
            watched.set(false);
            // One who has come meanwhile may have seen that it is still being watched for.
            return sleeper != null && watched.compareAndSet(false, true);
        }
        if (mayHaveChanged()) {
            LockSupport.unpark(thread);
        }
        return true;
    }

    private boolean mayHaveChanged() {
        try {
            return !subject.seemsUnchanged();
        } catch (IOException | RuntimeException e) {
            return true; // The look will meet the trouble, and has a caller to tell.
        }
    }
}
