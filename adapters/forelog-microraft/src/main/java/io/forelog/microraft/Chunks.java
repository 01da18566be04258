package io.forelog.microraft;

import static java.util.Objects.requireNonNull;

import io.forelog.LogBatch;
import io.forelog.LogException;
import io.forelog.LogReader;
import io.forelog.streams.LogStreamView;
import java.nio.ByteBuffer;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Where the chunks of a node's snapshots lie in their stream. A chunk's key has the snapshot's index, the chunk's number and the count of
 * chunks. A tombstone, whose key is an index alone, deletes the chunks of that index before it. Not thread-safe.
 */
final class Chunks {
    /** The sequence of each chunk that has come, by its number. */
    record Snapshot(long index, int count, NavigableMap<Integer, Long> sequences) {
        boolean isComplete() {
            return sequences.size() == count;
        }
    }

    private final NavigableMap<Long, Snapshot> snapshots = new TreeMap<>();

    /** The stream's end, with the changes that are not durable yet. */
    private long next;

    /** Forgets the snapshots that are not complete. The node has forgotten them too, and may get other chunks for the same index. */
    Chunks(LogStreamView stream) throws LogException {
        try (LogReader reader = stream.reader(stream.firstSequence())) {
            while (reader.next()) {
                ByteBuffer key = requireNonNull(reader.key());
                next = reader.sequence();
                if (reader.value() == null) {
                    deleted(key.getLong());
                } else {
                    added(key.getLong(), key.getInt(), key.getInt());
                }
            }
        }
        snapshots.values().removeIf(snapshot -> !snapshot.isComplete());
        next = stream.nextSequence();
    }

    long next() {
        return next;
    }

    @Nullable
    Snapshot at(long index) {
        return snapshots.get(index);
    }

    @Nullable
    Snapshot lastComplete() {
        return snapshots.descendingMap().values().stream()
                .filter(Snapshot::isComplete)
                .findFirst()
                .orElse(null);
    }

    static LogBatch addTombstone(LogBatch batch, long index) {
        return batch.add(ByteBuffer.allocate(Long.BYTES).putLong(index).array(), null);
    }

    static LogBatch addChunk(LogBatch batch, long index, int number, int count, byte[] chunk) {
        return batch.add(
                ByteBuffer.allocate(Long.BYTES + 2 * Integer.BYTES)
                        .putLong(index)
                        .putInt(number)
                        .putInt(count)
                        .array(),
                chunk);
    }

    /** Here and below, the record has got the next sequence. */
    void added(long index, int number, int count) {
        snapshots
                .computeIfAbsent(index, any -> new Snapshot(index, count, new TreeMap<>()))
                .sequences
                .put(number, next++);
    }

    void deleted(long index) {
        snapshots.remove(index);
        next++;
    }

    /** A node that gets the entry itself gives up a transfer without a word, and may take a snapshot of its own there. */
    void forgetUnfinished(long index) {
        snapshots.computeIfPresent(index, (same, snapshot) -> snapshot.isComplete() ? snapshot : null);
    }

    /** Forgets the snapshots before the last complete one, and returns the first sequence that is still needed. */
    long dropOlder() {
        Snapshot last = lastComplete();
        if (last != null) {
            snapshots.headMap(last.index).clear();
        }
        return snapshots.values().stream()
                .flatMap(snapshot -> snapshot.sequences.values().stream())
                .reduce(next, Math::min);
    }
}
