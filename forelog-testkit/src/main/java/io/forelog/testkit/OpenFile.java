package io.forelog.testkit;

import io.forelog.testkit.SimulatedDisk.Operation;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.Channel;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.NonReadableChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A handle on a simulated file or directory. Both kinds of channel are built on it. */
final class OpenFile implements Closeable {
    final Path path;
    final Node node;

    private final SimulatedDisk disk;
    private final boolean readable;
    private final boolean writable;

    /** The content when it was opened, if it shows no other. */
    private final @Nullable ByteBuffer frozen;

    // Guarded by the disk.
    private final List<FileLock> locks = new ArrayList<>();

    /** The caller holds the disk's monitor. */
    OpenFile(SimulatedDisk disk, Path path, Node node, boolean readable, boolean writable) {
        this.disk = disk;
        this.path = path;
        this.node = node;
        this.readable = readable;
        this.writable = writable;
        if (!writable && node instanceof FileNode file && disk.quirks.contains(SimulatedDisk.Quirk.CLOSE_TO_OPEN)) {
            frozen = ByteBuffer.allocate((int) file.size());
            file.read(0, frozen, frozen.capacity());
        } else {
            frozen = null;
        }
        disk.handles.add(this);
    }

    int read(ByteBuffer into, long position) throws IOException {
        if (!readable) {
            throw new NonReadableChannelException();
        }
        disk.before(Operation.READ, path, into.remaining());
        synchronized (disk) {
            requireUnlocked(position, into.remaining());
            long rest = size() - position;
            if (rest <= 0) {
                return into.hasRemaining() ? -1 : 0;
            }
            int length = shortened((int) Math.min(rest, into.remaining()));
            if (frozen == null) {
                file().read(position, into, length);
            } else {
                into.put(frozen.slice((int) position, length));
            }
            return length;
        }
    }

    int write(ByteBuffer from, long position) throws IOException {
        requireWritable();
        IOException failure = intercepted(Operation.WRITE, from.remaining());
        synchronized (disk) {
            requireUnlocked(position, from.remaining());
            int length = failure == null ? shortened(from.remaining()) : disk.random.nextInt(from.remaining() + 1);
            long growth = position + length - file().size();
            if (growth > 0 && growth > disk.freeBytes()) {
                length = (int) Math.max(0, length - (growth - disk.freeBytes()));
                if (length == 0) {
                    throw new IOException("No space left on device");
                }
            }
            file().write(position, from, length);
            if (failure != null) {
                throw failure;
            }
            return length;
        }
    }

    void sync() throws IOException {
        IOException failure = intercepted(Operation.SYNC, 0);
        synchronized (disk) {
            requireOpen();
            if (failure == null) {
                node.sync();
                return;
            }
            if (node instanceof FileNode file) {
                file.failSync(disk.random);
            }
            throw failure;
        }
    }

    void truncate(long size) throws IOException {
        requireWritable();
        disk.before(Operation.TRUNCATE, path, 0);
        synchronized (disk) {
            file().truncate(size);
        }
    }

    long size() throws IOException {
        synchronized (disk) {
            long size = file().size();
            return frozen == null ? size : frozen.capacity();
        }
    }

    private void requireUnlocked(long position, int length) throws IOException {
        if (disk.quirks.contains(SimulatedDisk.Quirk.MANDATORY_LOCKS)
                && disk.handles.stream()
                        .filter(other -> !other.equals(this) && other.node.equals(node))
                        .flatMap(other -> other.locks.stream())
                        .anyMatch(held -> held.overlaps(position, length))) {
            throw new IOException(
                    "The process cannot access the file because another process has locked a portion of the file");
        }
    }

    /** All users of a simulated disk are one process, so an overlap is an error, as within one JVM. */
    FileLock lock(Channel channel, long position, long size, boolean shared) throws IOException {
        synchronized (disk) {
            requireOpen();
            for (OpenFile other : disk.handles) {
                if (other.node.equals(node) && other.locks.stream().anyMatch(held -> held.overlaps(position, size))) {
                    throw new OverlappingFileLockException();
                }
            }
            FileLock lock = channel instanceof FileChannel blocking
                    ? new Held(blocking, position, size, shared)
                    : new Held((AsynchronousFileChannel) channel, position, size, shared);
            locks.add(lock);
            return lock;
        }
    }

    private final class Held extends FileLock {
        Held(FileChannel channel, long position, long size, boolean shared) {
            super(channel, position, size, shared);
        }

        Held(AsynchronousFileChannel channel, long position, long size, boolean shared) {
            super(channel, position, size, shared);
        }

        @Override
        public boolean isValid() {
            synchronized (disk) {
                return locks.contains(this);
            }
        }

        @Override
        public void release() {
            synchronized (disk) {
                locks.remove(this);
            }
        }
    }

    /** The caller holds the disk's monitor. */
    void dropLocks() {
        locks.clear();
    }

    boolean isOpen() {
        synchronized (disk) {
            return disk.handles.contains(this);
        }
    }

    @Override
    public void close() {
        synchronized (disk) {
            locks.clear();
            disk.handles.remove(this);
        }
    }

    private @Nullable IOException intercepted(Operation operation, int bytes) {
        try {
            disk.before(operation, path, bytes);
            return null;
        } catch (IOException e) {
            return e;
        }
    }

    private int shortened(int length) {
        return disk.shortens && length > 1 && disk.random.nextBoolean() ? 1 + disk.random.nextInt(length) : length;
    }

    private FileNode file() throws IOException {
        requireOpen();
        if (node instanceof FileNode file) {
            return file;
        }
        throw new IOException("Is a directory");
    }

    private void requireOpen() throws ClosedChannelException {
        if (!isOpen()) {
            throw new ClosedChannelException();
        }
    }

    private void requireWritable() {
        if (!writable) {
            throw new NonWritableChannelException();
        }
    }
}
