package io.forelog.storage.file;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Syncs one open file for many threads. There is one sync at a time, and a failure sticks: the system reports a lost
 * write to one caller only, who may not be the one whose bytes were lost.
 */
public final class SharedSync {
    private final DiskFile file;
    private final ReentrantLock lock = new ReentrantLock();

    // Changed under `lock`.
    private final AtomicLong begun = new AtomicLong();
    private volatile @Nullable IOException failure;

    public SharedSync(DiskFile file) {
        this.file = file;
    }

    /** Returns when all writes that had returned before this call are durable. */
    public void sync() throws IOException {
        long begunBefore = begun.get();
        lock.lock();
        try {
            if (failure != null) {
                throw failure;
            }
            // A sync that began after our write, and has ended well, took our bytes along.
            if (begun.compareAndSet(begunBefore, begunBefore + 1)) {
                file.sync();
            }
        } catch (IOException | RuntimeException | Error e) {
            failure = e instanceof IOException known ? known : new IOException(e);
            throw e;
        } finally {
            lock.unlock();
        }
    }

    public boolean hasFailed() {
        return failure != null;
    }
}
