package io.forelog.read;

import io.forelog.format.FormatException;
import io.forelog.format.SegmentEntry;
import io.forelog.format.SegmentIndex;
import io.forelog.manifest.Snapshot;
import io.forelog.storage.SegmentId;
import io.forelog.storage.Storage;
import io.forelog.storage.support.BoundedCache;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The indexes of sealed segments: loaded on first use, rebuilt if need be, and kept within a bound. Thread-safe. */
public final class IndexCache {
    private static final long MOST_BYTES = 16 << 20;

    /** Reading this much costs about as little as reading an index. */
    private static final long TOO_SMALL_FOR_AN_INDEX = 64 << 10;

    private final Storage storage;

    // Guarded by this. An index stays right when its segment is truncated.
    private final BoundedCache<SegmentId, SegmentIndex> indexes = new BoundedCache<>(MOST_BYTES);

    public IndexCache(Storage storage) {
        this.storage = storage;
    }

    public SegmentIndex of(Snapshot snapshot, SegmentEntry entry) throws IOException {
        if (snapshot.manifest().isActive(entry.id())) {
            return snapshot.tailIndex() == null ? new SegmentIndex() : snapshot.tailIndex();
        }
        if (entry.end() <= TOO_SMALL_FOR_AN_INDEX) {
            return new SegmentIndex();
        }
        SegmentIndex index = cached(entry.id());
        if (index == null) {
            UUID logId = snapshot.manifest().logId();
            index = load(storage, logId, entry);
            if (index == null) {
                index = SegmentScan.rebuildIndex(storage, logId, entry);
            }
            keep(entry.id(), index);
        }
        return index;
    }

    /** Returns the index that is stored in the segment, or null if there is none or it is damaged. */
    public static @Nullable SegmentIndex load(Storage storage, UUID logId, SegmentEntry entry) throws IOException {
        try (FrameScanner frames = new FrameScanner(storage, logId, entry.stored())) {
            frames.limit(entry.bytes());
            frames.seek(entry.end(), entry.indexBytes());
            ByteBuffer body = frames.readHeader() && frames.frame().isIndex() ? frames.readBody() : null;
            return body == null ? null : SegmentIndex.decode(body, entry);
        } catch (FormatException e) {
            return null;
        }
    }

    private synchronized @Nullable SegmentIndex cached(SegmentId id) {
        return indexes.get(id);
    }

    private synchronized void keep(SegmentId id, SegmentIndex index) {
        indexes.put(id, index, index.memoryBytes());
    }
}
