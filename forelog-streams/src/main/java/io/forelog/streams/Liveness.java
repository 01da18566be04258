package io.forelog.streams;

import io.forelog.CorruptLogException;
import io.forelog.LogException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells which records of the carrier the streams still need, by a table that is at or past them. Thread-safe. */
final class Liveness {
    /** The stream with the oldest record that is needed, and that record's position. Without records, no stream and the end of the log. */
    record Oldest(@Nullable String stream, long position) {}

    private final StreamTable table;
    private final StoredPages pages;

    Liveness(StreamTable table, StoredPages pages) {
        this.table = table;
        this.pages = pages;
    }

    /** For a record of a stream. What is dead stays dead, so the answer may only be late. */
    boolean isAlive(Label label, long position) throws LogException {
        Excerpt excerpt;
        table.lock.lock();
        try {
            StreamState stream = table.numbered(label.stream);
            if (stream == null || label.sequence < stream.first || label.sequence >= stream.next) {
                return false;
            }
            if (stream.cuts.lowestSince(position) > label.sequence) {
                return true;
            }
            excerpt = new Excerpt(table, stream, label.sequence, label.sequence + 1);
        } finally {
            table.lock.unlock();
        }
        long[] positions = excerpt.positions(pages);
        return positions == null || (positions.length == 1 && positions[0] == position);
    }

    /** It reads the first page of some streams that were trimmed since the last call. */
    Oldest oldest() throws LogException {
        Oldest oldest = new Oldest(null, table.position);
        for (StreamState stream : table.all()) {
            long position = firstPosition(stream, oldest.position);
            oldest = position < oldest.position ? new Oldest(stream.name, position) : oldest;
        }
        return oldest;
    }

    /** Exact if it is below the bound, unless the page cannot be read. It is never too high. */
    private long firstPosition(StreamState stream, long bound) throws LogException {
        Page page;
        long low;
        Excerpt excerpt;
        table.lock.lock();
        try {
            page = stream.index.pageFrom(0);
            low = page == null ? Long.MAX_VALUE : page.lowPosition();
            if (page == null || low >= bound || page.firstPosition != Page.UNKNOWN) {
                return low;
            }
            excerpt = new Excerpt(table, stream, page.first, page.first + 1);
        } finally {
            table.lock.unlock();
        }
        long[] positions = positionsUnlessDamaged(excerpt);
        if (positions == null) {
            return low;
        }
        table.change(() -> page.firstPosition = excerpt.isOutdated() ? page.firstPosition : positions[0]);
        return positions[0];
    }

    /** Damage keeps the records that it may hide, and is for reads and {@code verify} to report. */
    private long @Nullable [] positionsUnlessDamaged(Excerpt excerpt) throws LogException {
        try {
            return excerpt.positions(pages);
        } catch (CorruptLogException e) {
            return null;
        }
    }

    /** For each stream with records before a position, the sequence before which they lie. */
    Map<String, Long> sequencesBefore(long position) throws LogException {
        Map<String, Long> sequences = new HashMap<>();
        for (StreamState stream : table.all()) {
            Excerpt last = table.read(() -> {
                List<Page> older = stream.index.pages().stream()
                        .takeWhile(page -> page.lowPosition() < position)
                        .toList();
                return older.isEmpty()
                        ? null
                        : new Excerpt(table, stream, older.get(older.size() - 1).first, Long.MAX_VALUE);
            });
            if (last != null) {
                long[] positions = positionsUnlessDamaged(last);
                long older = positions == null
                        ? last.count
                        : Arrays.stream(positions)
                                .filter(each -> each < position)
                                .count();
                sequences.put(stream.name, last.from + older);
            }
        }
        return sequences;
    }
}
