package io.forelog.read;

import static java.util.Objects.requireNonNull;

import io.forelog.format.Frame;
import io.forelog.format.SegmentHeader;
import io.forelog.storage.SegmentId;
import io.forelog.storage.support.ByteSource;
import io.forelog.storage.support.SegmentSearch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** Finds segments in raw bytes by their headers. Each reaches to the last frame that is its own. */
public final class SearchByHeaders implements SegmentSearch {
    private static final int CHUNK_BYTES = 1 << 20;

    @Override
    public Collection<Found> search(ByteSource source, long from, long to, int blockBytes) throws IOException {
        Map<SegmentId, Found> all = new HashMap<>();
        ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES + SegmentHeader.BYTES);
        Found last = null;
        Frame frame = null;
        for (long base = from; base < to; base += CHUNK_BYTES) {
            int count = source.read(base, chunk.clear().limit((int) Math.min(chunk.capacity(), to - base)));
            chunk.clear();
            int end = Math.min(CHUNK_BYTES, count - Frame.HEADER_BYTES + 1);
            for (int offset = 0; offset < end; offset += Frame.ALIGNMENT) {
                long at = base + offset;
                if (last != null && at < last.end()) {
                    continue;
                }
                SegmentHeader header = at % blockBytes == 0 ? SegmentHeader.decode(chunk, offset) : null;
                if (header != null) {
                    frame = new Frame(header.logId(), header.id());
                    last = new Found(header.id(), at, at + SegmentHeader.BYTES);
                    all.put(last.id(), last);
                } else if (last != null && requireNonNull(frame).read(chunk, offset, at - last.start())) {
                    last = new Found(last.id(), last.start(), Math.min(to, last.start() + frame.end()));
                    all.put(last.id(), last);
                }
            }
        }
        return all.values();
    }
}
