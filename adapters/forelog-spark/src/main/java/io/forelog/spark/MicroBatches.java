package io.forelog.spark;

import io.forelog.Forelog;
import io.forelog.LogStats;
import io.forelog.LogView;
import io.forelog.NoSuchRecordException;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.ReadMaxRows;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.jspecify.annotations.Nullable;

/** Chooses the micro-batches of a streaming query, on the driver. */
final class MicroBatches implements MicroBatchStream, SupportsTriggerAvailableNow {
    private final ReadOptions options;
    private final PartitionReaderFactory readers;
    private final LogView view;
    private @Nullable LogOffset initial;
    private @Nullable LogOffset newest;
    private long lastEnd = Long.MAX_VALUE;

    private interface Call<T> {
        T run() throws IOException;
    }

    MicroBatches(ReadOptions options, PartitionReaderFactory readers) {
        this.options = options;
        this.readers = readers;
        this.view = call(() -> Forelog.openView(options.location(), options.forLog()));
    }

    private static <T> T call(Call<T> call) {
        try {
            return call.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    private long end(LogStats stats) {
        return Math.max(stats.firstSequence(), call(() -> options.end(view, stats)));
    }

    @Override
    public Offset initialOffset() {
        if (initial == null) {
            LogStats stats = call(view::stats);
            long start = options.start() == ReadOptions.EARLIEST
                    ? stats.firstSequence()
                    : options.start() == ReadOptions.LATEST ? end(stats) : options.start();
            initial = new LogOffset(view.id(), start, start, stats.truncations());
            if (!holdFrom(start, stats) && options.start() == ReadOptions.EARLIEST) {
                initial = null;
                return initialOffset(); // Retention was quicker than the cursor.
            }
        }
        return initial;
    }

    /** Makes the query's cursor if there is none, before anything is read. Returns false if the place was gone. */
    private boolean holdFrom(long start, LogStats stats) {
        String cursor = options.cursor();
        return cursor == null
                || stats.cursors().stream().anyMatch(known -> known.name().equals(cursor))
                || save(cursor, Math.min(start, stats.nextSequence()));
    }

    private boolean save(String cursor, long sequence) {
        return call(() -> {
            try {
                view.saveCursor(cursor, sequence);
                return true;
            } catch (NoSuchRecordException e) {
                return false; // The next batch finds that out, and the options say what follows.
            }
        });
    }

    @Override
    public ReadLimit getDefaultReadLimit() {
        return options.maxRecordsPerTrigger() == Long.MAX_VALUE
                ? ReadLimit.allAvailable()
                : ReadLimit.maxRows(options.maxRecordsPerTrigger());
    }

    @Override
    public void prepareForTriggerAvailableNow() {
        lastEnd = end(call(view::stats));
    }

    @Override
    public Offset latestOffset() {
        throw new UnsupportedOperationException("Spark calls latestOffset(Offset, ReadLimit)");
    }

    @Override
    public Offset latestOffset(Offset startOffset, ReadLimit limit) {
        LogOffset start = (LogOffset) startOffset;
        LogStats stats = call(view::stats);
        long from = resume(start, stats);
        long end = end(stats);
        newest = new LogOffset(view.id(), start.origin, end, stats.truncations());
        long most = limit instanceof ReadMaxRows rows ? rows.maxRows() : Long.MAX_VALUE;
        long to = from + Math.max(0, Math.min(most, Math.min(lastEnd, end) - from));
        boolean unchanged = from == start.sequence && to == from && start.log.equals(view.id());
        return unchanged ? start : new LogOffset(view.id(), start.origin, to, stats.truncations());
    }

    /** The sequence at which to go on after an offset. */
    private long resume(LogOffset start, LogStats stats) {
        if (!start.log.equals(view.id())) {
            options.lose("this is not the log that the checkpoint was taken of");
            return stats.firstSequence();
        }
        long cut = stats.lowestCutSince(start.truncations).orElse(Long.MAX_VALUE);
        if (cut < start.sequence) {
            options.lose("the log was truncated from " + cut + ", and the query had come to " + start.sequence);
        }
        return options.skipTrimmed(Math.min(cut, start.sequence), stats.firstSequence());
    }

    @Override
    public @Nullable Offset reportLatestOffset() {
        return newest;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public InputPartition[] planInputPartitions(Offset startOffset, Offset endOffset) {
        LogOffset end = (LogOffset) endOffset;
        LogOffset start = startOffset == initial
                ? new LogOffset(end.log, end.origin, end.origin, end.truncations)
                : (LogOffset) startOffset;
        if (start.equals(end)) {
            return new InputPartition[0];
        }
        LogStats stats = call(view::stats);
        long from = resume(start, stats);
        long to = end.log.equals(view.id())
                ? Math.min(end.sequence, stats.lowestCutSince(end.truncations).orElse(Long.MAX_VALUE))
                : from;
        if (to < end.sequence) {
            options.lose(
                    "the records from " + to + " to " + (end.sequence - 1) + " were removed before they were read");
        }
        return Range.split(view.id(), stats, from, to, options.minPartitions());
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
        return readers;
    }

    @Override
    public Offset deserializeOffset(String json) {
        return LogOffset.parse(json);
    }

    @Override
    public void commit(Offset offset) {
        LogOffset end = (LogOffset) offset;
        if (options.cursor() != null && end.log.equals(view.id())) {
            save(options.cursor(), end.sequence);
        }
    }

    @Override
    public void stop() {
        call(() -> {
            view.close();
            return true;
        });
    }
}
