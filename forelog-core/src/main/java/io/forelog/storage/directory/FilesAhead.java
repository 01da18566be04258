package io.forelog.storage.directory;

import io.forelog.storage.SegmentId;
import io.forelog.storage.support.Names;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;

/** Empty files for segments to come, whose names were made durable by one sync of the directory. Thread-safe. */
final class FilesAhead {
    private final LogDirectory directory;

    // Guarded by `lock`.
    private final ReentrantLock lock = new ReentrantLock();

    /** The identity of each file. */
    private final Map<SegmentId, Object> files = new HashMap<>();

    private boolean used;

    FilesAhead(LogDirectory directory) {
        this.directory = directory;
    }

    /** Makes files for those segments, unless it has the first. */
    void make(SegmentId first, int count) throws IOException {
        lock.lock();
        try {
            used = true;
            if (files.containsKey(first)) {
                return;
            }
            deleteAll();
            for (int i = 0; i < count; i++) {
                SegmentId id = new SegmentId(first.epoch(), first.counter() + i);
                if (directory.links(Names.fileOf(id)) == 0) {
                    directory.create(Names.fileOf(id));
                    Object identity = directory.identity(Names.fileOf(id));
                    if (identity != null) {
                        files.put(id, identity);
                    }
                }
            }
            directory.sync();
        } catch (IOException | RuntimeException e) {
            deleteAll(); // Their names may not be durable.
            throw e;
        } finally {
            lock.unlock();
        }
    }

    /** Returns whether the segment has a file that is fit for it. */
    boolean take(SegmentId id) throws IOException {
        lock.lock();
        try {
            Object identity = files.remove(id);
            if (identity == null || !isUntouched(id, identity)) {
                return false;
            }
            if (directory.links(Names.fileOf(id)) > 1) {
                directory.delete(Names.fileOf(id)); // It is part of someone's snapshot.
                return false;
            }
            return true;
        } finally {
            lock.unlock();
        }
    }

    private boolean isUntouched(SegmentId id, Object identity) throws IOException {
        return identity.equals(directory.identity(Names.fileOf(id))) && directory.size(Names.fileOf(id)) == 0;
    }

    /** Deletes the files if none was asked for since the last call, and returns whether any are left. */
    boolean releaseIdle() {
        lock.lock();
        try {
            if (!used) {
                deleteAll();
            }
            used = false;
            return !files.isEmpty();
        } finally {
            lock.unlock();
        }
    }

    /** Those that cannot be deleted are left to the next owner. */
    void deleteAll() {
        lock.lock();
        try {
            for (Map.Entry<SegmentId, Object> file : files.entrySet()) {
                if (isUntouched(file.getKey(), file.getValue())) {
                    directory.delete(Names.fileOf(file.getKey()));
                }
            }
        } catch (IOException e) {
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "could not delete an empty file", e);
        } finally {
            files.clear();
            lock.unlock();
        }
    }
}
