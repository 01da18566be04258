package io.forelog.streams;

import io.forelog.LogStats;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A shared log at one moment, with the sums over its streams. Immutable. */
public final class SharedLogStats {
    private final LogStats log;
    private final int streams;
    private final long records;
    private final long liveBytes;
    private final long valueBytes;
    private final @Nullable String slowestStream;
    private final boolean lossMarked;

    /** Under the table's lock. */
    SharedLogStats(LogStats log, StreamTable table, @Nullable String slowestStream, boolean lossMarked) {
        this.log = log;
        this.streams = table.names().size();
        this.records = table.totals.records;
        this.liveBytes = table.totals.bytes;
        this.valueBytes = table.valueBytes;
        this.slowestStream = slowestStream;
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

    /** {@return the stream with the oldest record, which holds the most space; nothing if no stream has a record} */
    public Optional<String> slowestStream() {
        return Optional.ofNullable(slowestStream);
    }

    /** {@return as {@link SharedLogView#lossMarked()}} */
    public boolean lossMarked() {
        return lossMarked;
    }
}
