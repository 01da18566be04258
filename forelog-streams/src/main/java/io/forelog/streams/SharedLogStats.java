package io.forelog.streams;

import io.forelog.CursorStats;
import io.forelog.LogStats;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A shared log at one moment, with the sums over its streams. Immutable. */
public final class SharedLogStats {
    private final LogStats log;
    private final int streams;
    private final long records;
    private final long liveBytes;
    private final long valueBytes;
    private final Notable notable;
    private final boolean lossMarked;

    record Notable(
            @Nullable String slowest,
            @Nullable String largest,
            boolean isRing,
            Map.@Nullable Entry<String, CursorStats> cursor) {}

    /** Under the table's lock. */
    SharedLogStats(LogStats log, StreamTable table, Notable notable, boolean lossMarked) {
        this.log = log;
        this.streams = table.names().size();
        this.records = table.totals.records;
        this.liveBytes = table.totals.bytes;
        this.valueBytes = table.valueBytes;
        this.notable = notable;
        this.lossMarked = lossMarked;
    }

    /** {@return the log that carries the streams: its size, segments, writes, archive and failing background work} */
    public LogStats log() {
        return log;
    }

    /** {@return the number of streams} */
    public int streams() {
        return streams;
    }

    /** {@return the number of records in all streams} */
    public long records() {
        return records;
    }

    /** {@return the sum of {@link StreamStats#bytes()}} */
    public long liveBytes() {
        return liveBytes;
    }

    /** {@return what the named values of all streams count for against their limit} */
    public long valueBytes() {
        return valueBytes;
    }

    /** {@return the stream with the oldest record; nothing if no stream has a record} */
    public Optional<String> slowestStream() {
        return Optional.ofNullable(notable.slowest);
    }

    /** {@return the streams whose trim frees the most: the largest, and on a ring, which frees space only at its start, also the slowest} */
    public List<String> streamsHoldingSpace() {
        return Stream.of(notable.largest, notable.isRing ? notable.slowest : null)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    /** {@return of the streams' cursors, the one with the most records ahead of it. Those of the log as a whole are in {@link #log()}} */
    public Optional<CursorStats> slowestCursor() {
        return Optional.ofNullable(notable.cursor).map(Map.Entry::getValue);
    }

    /** {@return the name of the stream that has the {@link #slowestCursor()}} */
    public Optional<String> streamOfSlowestCursor() {
        return Optional.ofNullable(notable.cursor).map(Map.Entry::getKey);
    }

    /** {@return as {@link SharedLogView#lossMarked()}} */
    public boolean lossMarked() {
        return lossMarked;
    }
}
