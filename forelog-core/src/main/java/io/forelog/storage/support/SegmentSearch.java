package io.forelog.storage.support;

import io.forelog.storage.SegmentId;
import java.io.IOException;
import java.util.Collection;

/** Finds segments by their content, for a storage that has lost its own list of them. */
public interface SegmentSearch {
    /** A segment lies between two positions. */
    record Found(SegmentId id, long start, long end) {}

    /** Searches a range in which each segment starts at a multiple of the block. Of two with one id, the later counts. */
    Collection<Found> search(ByteSource source, long from, long to, int blockBytes) throws IOException;
}
