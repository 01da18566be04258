package io.forelog.storage.ring;

import io.forelog.storage.SegmentId;
import io.forelog.storage.Versioned;
import io.forelog.storage.support.ByteSource;
import io.forelog.storage.support.SegmentSearch;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * All that a ring keeps beside its segments: where each segment lies, and the small values. It is stored whole in each
 * of the two areas. Immutable.
 *
 * <pre>
 * head (8), count (4); for each segment: epoch (8), counter (8), start (8), length (8)
 * count (4); for each value: name length (2), name, version (8), length (4), content
 * </pre>
 *
 * @param head where the search for free space begins
 */
record Table(long head, Map<SegmentId, Extent> extents, Map<String, Versioned> values) {
    static final Table EMPTY = new Table(0, Map.of(), Map.of());

    /** A run of the circle. */
    record Extent(long start, long length) {
        long end() {
            return start + length;
        }
    }

    Table withExtent(SegmentId id, Extent extent) {
        Map<SegmentId, Extent> next = new HashMap<>(extents);
        Extent old = next.put(id, extent);
        return new Table(old == null || old.end() == head ? extent.end() : head, next, values);
    }

    Table withHead(long position) {
        return new Table(position, extents, values);
    }

    Table withoutExtents(Collection<SegmentId> ids) {
        Map<SegmentId, Extent> next = new HashMap<>(extents);
        ids.forEach(next::remove);
        return new Table(head, next, values);
    }

    Table withValue(String name, @Nullable Versioned value) {
        Map<String, Versioned> next = new HashMap<>(values);
        next.compute(name, (unused, old) -> value);
        return new Table(head, extents, next);
    }

    /** The free runs, in the order in which the head comes to them. One that the head lies in comes first and last. */
    List<Extent> gaps(Geometry geometry) {
        List<Extent> used = new ArrayList<>(extents.values());
        used.sort(Comparator.comparingLong(Extent::start));
        used.add(new Extent(geometry.circleEnd(), 0));
        List<Extent> ahead = new ArrayList<>();
        List<Extent> behind = new ArrayList<>();
        long from = geometry.circleStart();
        for (Extent next : used) {
            if (next.start > Math.max(from, head)) {
                ahead.add(new Extent(Math.max(from, head), next.start - Math.max(from, head)));
            }
            if (next.start > from && from < head) {
                behind.add(new Extent(from, next.start - from));
            }
            from = next.end();
        }
        ahead.addAll(behind);
        return ahead;
    }

    /** How long a segment could become where it is. */
    long roomAt(Extent extent, Geometry geometry) {
        long next = extents.values().stream()
                .mapToLong(Extent::start)
                .filter(start -> start > extent.start)
                .min()
                .orElse(geometry.circleEnd());
        return next - extent.start;
    }

    byte[] encode() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeLong(head);
        out.writeInt(extents.size());
        for (Map.Entry<SegmentId, Extent> segment : new TreeMap<>(extents).entrySet()) {
            out.writeLong(segment.getKey().epoch());
            out.writeLong(segment.getKey().counter());
            out.writeLong(segment.getValue().start);
            out.writeLong(segment.getValue().length);
        }
        out.writeInt(values.size());
        for (Map.Entry<String, Versioned> value : new TreeMap<>(values).entrySet()) {
            byte[] content = value.getValue().bytes();
            out.writeUTF(value.getKey());
            out.writeLong(Long.parseLong(value.getValue().version()));
            out.writeInt(content.length);
            out.write(content);
        }
        return bytes.toByteArray();
    }

    /** Returns null if the bytes are no table for this ring. */
    static @Nullable Table decode(byte[] bytes, Geometry geometry) {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        try {
            long head = in.readLong();
            Map<SegmentId, Extent> extents = new HashMap<>();
            for (int left = in.readInt(); left > 0; left--) {
                SegmentId id = new SegmentId(in.readLong(), in.readLong());
                Extent extent = new Extent(in.readLong(), in.readLong());
                if (extent.start < geometry.circleStart()
                        || extent.length <= 0
                        || extent.length > geometry.circleEnd() - extent.start) {
                    return null;
                }
                extents.put(id, extent);
            }
            Map<String, Versioned> values = new HashMap<>();
            for (int left = in.readInt(); left > 0; left--) {
                String name = in.readUTF();
                String version = Long.toString(in.readLong());
                values.put(name, new Versioned(in.readNBytes(Math.max(0, in.readInt())), version));
            }
            return new Table(head, extents, values);
        } catch (IOException e) {
            return null;
        }
    }

    /** Stands in when both areas are lost: it has the segments that a search finds, and no values. */
    static Table searched(SegmentSearch search, ByteSource device, Geometry geometry) throws IOException {
        Map<SegmentId, Extent> extents = new HashMap<>();
        for (SegmentSearch.Found found :
                search.search(device, geometry.circleStart(), geometry.circleEnd(), geometry.blockBytes())) {
            extents.put(found.id(), new Extent(found.start(), geometry.roundUp(found.end() - found.start())));
        }
        return new Table(0, extents, Map.of());
    }
}
