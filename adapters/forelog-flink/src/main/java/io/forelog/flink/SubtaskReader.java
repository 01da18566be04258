package io.forelog.flink;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.flink.connector.base.source.reader.SingleThreadMultiplexSourceReaderBase;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Emits what a subtask's {@link LogFetcher} has read, and keeps the positions for Flink's checkpoints and the cursor. */
@SuppressWarnings("try") // Flink's close() may throw anything.
final class SubtaskReader<T>
        extends SingleThreadMultiplexSourceReaderBase<Fetched, T, LogSplit, SubtaskReader.Progress> {
    /** A split, and the last of its records that was emitted. */
    static final class Progress {
        final LogSplit start;

        @Nullable
        Fetched last;

        Progress(LogSplit start) {
            this.start = start;
        }

        LogSplit now() {
            return last == null
                    ? start
                    : new LogSplit(start.name, last.log(), last.sequence() + 1, last.truncations(), start.end);
        }
    }

    /** Checkpoints that neither complete nor are aborted must not pile up. */
    private static final int MOST_CHECKPOINTS = 100;

    private final SourceSettings settings;
    private final SourceViews views;
    private final NavigableMap<Long, List<LogSplit>> checkpoints = new TreeMap<>();
    private final List<LogSplit> finished = new ArrayList<>();
    private final Map<String, Long> savedCursors = new HashMap<>();
    private boolean idle;

    SubtaskReader(SourceSettings settings, Elements<T> elements, SourceReaderContext context, SourceViews views) {
        this(settings, elements, context, views, new LogFetcher.Lag());
    }

    private SubtaskReader(
            SourceSettings settings,
            Elements<T> elements,
            SourceReaderContext context,
            SourceViews views,
            LogFetcher.Lag lag) {
        super(
                () -> new LogFetcher(settings, views, lag),
                new Emitter<>(elements, context.metricGroup().getIOMetricGroup().getNumBytesInCounter()),
                context.getConfiguration(),
                context);
        this.settings = settings;
        this.views = views;
        context.metricGroup().setPendingRecordsGauge(() -> lag.records);
        context.metricGroup().gauge("currentFetchEventTimeLag", () -> lag.millis);
    }

    private static final class Emitter<T> implements RecordEmitter<Fetched, T, Progress>, Collector<T> {
        private final Elements<T> elements;
        private final Counter bytes;
        private @Nullable SourceOutput<T> output;
        private long timestamp;

        Emitter(Elements<T> elements, Counter bytes) {
            this.elements = elements;
            this.bytes = bytes;
        }

        @Override
        public void emitRecord(Fetched record, SourceOutput<T> out, Progress progress) throws IOException {
            output = out;
            timestamp = record.timestamp();
            elements.emit(progress.start.name, record, this);
            progress.last = record;
            bytes.inc(record.bytes());
        }

        @Override
        public void collect(T element) {
            requireNonNull(output).collect(element, timestamp);
        }

        @Override
        public void close() {}
    }

    /** A subtask without a log would hold every watermark back for ever. */
    @Override
    public InputStatus pollNext(ReaderOutput<T> output) throws Exception {
        InputStatus status = super.pollNext(output);
        boolean unemployed = status == InputStatus.NOTHING_AVAILABLE
                && !settings.bounded
                && getNumberOfCurrentlyAssignedSplits() == 0;
        if (unemployed && !idle) {
            output.markIdle();
        }
        idle = unemployed;
        return status;
    }

    @Override
    protected Progress initializedState(LogSplit split) {
        return new Progress(split);
    }

    @Override
    protected LogSplit toSplitType(String id, Progress progress) {
        return progress.now();
    }

    @Override
    protected void onSplitFinished(Map<String, Progress> splits) {
        splits.values().forEach(progress -> finished.add(progress.now()));
    }

    @Override
    public List<LogSplit> snapshotState(long checkpoint) {
        List<LogSplit> splits = super.snapshotState(checkpoint);
        if (settings.cursor != null) {
            checkpoints.put(
                    checkpoint,
                    Stream.concat(splits.stream(), finished.stream()).toList());
            if (checkpoints.size() > MOST_CHECKPOINTS) {
                checkpoints.pollFirstEntry();
            }
        }
        return splits;
    }

    /** The checkpoint has the positions, so a cursor that cannot be saved only holds more than it must. */
    @Override
    public void notifyCheckpointComplete(long checkpoint) {
        for (LogSplit split : checkpoints.getOrDefault(checkpoint, List.of())) {
            try {
                if (split.position != LogSplit.START && !Objects.equals(savedCursors.get(split.name), split.position)) {
                    views.of(split.name).saveCursor(requireNonNull(settings.cursor), split.position);
                    savedCursors.put(split.name, split.position);
                }
            } catch (IOException | IllegalStateException e) {
                System.getLogger("io.forelog")
                        .log(
                                System.Logger.Level.WARNING,
                                "could not save the cursor " + settings.cursor + ": " + e.getMessage());
            }
        }
        checkpoints.headMap(checkpoint, true).clear();
    }

    @Override
    public void close() throws Exception {
        try (views) {
            super.close();
        }
    }
}
