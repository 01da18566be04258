package io.forelog.storage.directory;

import static java.nio.file.StandardOpenOption.READ;

import io.forelog.storage.file.DiskFile;
import io.forelog.storage.file.ValueCopy;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one copy of a value open, so that a glance at it is a look at its name and one read of the page cache. A swap
 * changes both copies before it returns, so either will show it. Thread-safe.
 */
final class ValueWatch implements Closeable {
    private record Watched(
            String value,
            String fileName,
            DiskFile file,
            @Nullable Object identity) {}

    private final LogDirectory directory;

    // Guarded by `lock`.
    private final ReentrantLock lock = new ReentrantLock();
    private @Nullable Watched watched;
    private boolean closed;

    ValueWatch(LogDirectory directory) {
        this.directory = directory;
    }

    /** Returns the start of the value's content, unchecked; nothing if it has no file. */
    byte[] glance(String value, int length) throws IOException {
        lock.lock();
        try {
            if (closed) {
                throw new ClosedChannelException();
            }
            // By name too: a swap replaces a file that has a second one, and the directory may be gone.
            if (watched == null
                    || !watched.value.equals(value)
                    || !Objects.equals(watched.identity, directory.identity(watched.fileName))) {
                drop();
                watched = open(value);
            }
            if (watched == null) {
                return new byte[0];
            }
            byte[] start = new byte[length];
            watched.file.read(ValueCopy.HEADER_BYTES, ByteBuffer.wrap(start));

            return start;
        } finally {
            lock.unlock();
        }
    }

    private @Nullable Watched open(String value) throws IOException {
        for (int copy = 0; copy < 2; copy++) {
            String name = FileNames.copy(value, copy);
            try {
                Object identity = directory.identity(name);
                return new Watched(value, name, directory.open(name, READ), identity);
            } catch (NoSuchFileException e) {
                // The other copy will do.
            }
        }
        return null;
    }

    /** Has the next glance open the file again, since NFS may show another machine's swap only then. */
    void reopen() throws IOException {
        lock.lock();
        try {
            drop();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() throws IOException {
        lock.lock();
        try {
            closed = true;
            drop();
        } finally {
            lock.unlock();
        }
    }

    private void drop() throws IOException {
        Watched last = watched;
        watched = null;
        if (last != null) {
            last.file.close();
        }
    }
}
