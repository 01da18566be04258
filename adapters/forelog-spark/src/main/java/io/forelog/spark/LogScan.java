package io.forelog.spark;

import io.forelog.Forelog;
import io.forelog.LogStats;
import io.forelog.LogView;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.types.StructType;

/** A read of some columns within some bounds. As a batch, it takes the log as it is when the query is planned. */
record LogScan(ReadOptions options, StructType columns, Bounds bounds) implements Scan, Batch {
    @Override
    public StructType readSchema() {
        return columns;
    }

    @Override
    public String description() {
        return bounds.equals(Bounds.ALL) ? "Forelog" : "Forelog " + bounds;
    }

    @Override
    public Batch toBatch() {
        return this;
    }

    @Override
    public MicroBatchStream toMicroBatchStream(String checkpointLocation) {
        return new MicroBatches(options, createReaderFactory());
    }

    @Override
    public InputPartition[] planInputPartitions() {
        if (options.start() == ReadOptions.LATEST) {
            throw new IllegalArgumentException("a batch read cannot start at the latest sequence");
        }
        try (LogView view = Forelog.openView(options.location(), options.forLog())) {
            LogStats stats = view.stats();
            long from = options.start() < 0
                    ? stats.firstSequence()
                    : options.skipTrimmed(options.start(), stats.firstSequence());
            from = Math.max(from, bounds.lowestSequence());
            // Timestamps may go backwards, so the latest one ends no range. The readers drop what is past it.
            if (bounds.earliest() != Long.MIN_VALUE) {
                from = Math.max(from, view.sequenceAt(Instant.ofEpochMilli(bounds.earliest())));
            }
            long to = Math.min(options.end(view, stats) - 1, bounds.highestSequence()) + 1;
            return Range.split(view.id(), stats, from, to, options.minPartitions());
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
        return new RangeReader.Factory(options, List.of(columns.fieldNames()), bounds);
    }
}
