package io.forelog.storage.directory;

import static java.nio.file.StandardOpenOption.READ;

import io.forelog.storage.SegmentId;
import io.forelog.storage.file.DiskFile;
import io.forelog.storage.support.Names;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Keeps the segment files that were read last open, up to a bound. */
final class OpenSegments implements Closeable {
    private static final int MOST_OPEN = 64;

    private final LogDirectory directory;

    // Guarded by this, as is each handle's count. In order of use.
    private final Map<SegmentId, Handle> handles = new LinkedHashMap<>(16, 0.75f, true);
    private boolean closed;

    OpenSegments(LogDirectory directory) {
        this.directory = directory;
    }

    /** A file that stays open until the cache and every borrower have let go. */
    final class Handle implements Closeable {
        final DiskFile file;
        private int users = 1;
        private boolean used = true;

        private Handle(DiskFile file) {
            this.file = file;
        }

        @Override
        public void close() {
            synchronized (OpenSegments.this) {
                if (--users > 0) {
                    return;
                }
            }
            try {
                file.close();
            } catch (IOException e) {
                System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "closing a file that was only read", e);
            }
        }
    }

    Handle borrow(SegmentId id) throws IOException {
        synchronized (this) {
            Handle cached = handles.get(id);
            if (cached != null) {
                cached.users++;
                cached.used = true;
                return cached;
            }
        }
        Handle opened = new Handle(directory.open(Names.fileOf(id), READ));
        Handle evicted = null;
        synchronized (this) {
            if (!closed && handles.putIfAbsent(id, opened) == null) {
                opened.users++;
                if (handles.size() > MOST_OPEN) {
                    evicted = handles.remove(handles.keySet().iterator().next());
                }
            }
        }
        if (evicted != null) {
            evicted.close();
        }
        return opened;
    }

    /** Lets go of the files that were not read since the last call, and returns whether others are open. */
    boolean releaseIdle() {
        Set<SegmentId> idle = new HashSet<>();
        boolean more;
        synchronized (this) {
            handles.forEach((id, handle) -> {
                if (!handle.used) {
                    idle.add(id);
                }
                handle.used = false;
            });
            more = handles.size() > idle.size();
        }
        forget(idle::contains);
        return more;
    }

    /** Lets go of files: the space of a deleted one is freed only when it is closed. */
    void forget(Predicate<SegmentId> which) {
        List<Handle> dropped = new ArrayList<>();
        synchronized (this) {
            handles.entrySet().removeIf(entry -> which.test(entry.getKey()) && dropped.add(entry.getValue()));
        }
        dropped.forEach(Handle::close);
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        forget(id -> true);
    }
}
