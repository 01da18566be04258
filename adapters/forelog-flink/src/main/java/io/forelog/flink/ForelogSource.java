package io.forelog.flink;

import static java.util.Objects.requireNonNull;

import io.forelog.Header;
import io.forelog.storage.support.Names;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Reads one log, or all logs below a root, in order within each log. Its positions are in Flink's checkpoints, and each
 * element has its record's timestamp as its event time.
 *
 * <p>Unless told otherwise it follows its logs for ever from their start, and finds logs that appear below a root later. It
 * reads a log that has commits or checkpoints up to its commit, and any other to its durable end. Immutable: each method that configures it returns a copy.
 *
 * @param <T> the type of the stream's elements
 */
public final class ForelogSource<T> implements Source<T, LogSplit, SplitsState>, ResultTypeQueryable<T> {
    private static final long serialVersionUID = 1L;

    /**
     * Makes an element from a whole record.
     *
     * @param <T> the type of the stream's elements
     */
    @FunctionalInterface
    public interface RecordMapper<T> extends Serializable {
        /**
         * Turns one record into an element.
         *
         * @param log the log's name below the root, or empty if the location is one log
         * @param sequence the record's sequence
         * @param timestamp its time, in milliseconds since 1970
         * @param key its key, or null
         * @param value its value, or null for a tombstone
         * @return the element, or null to leave the record out
         * @throws IOException to fail the job
         */
        @Nullable
        T map(String log, long sequence, long timestamp, byte @Nullable [] key, byte @Nullable [] value)
                throws IOException;
    }

    /**
     * Makes an element from a whole record and its headers.
     *
     * @param <T> the type of the stream's elements
     */
    @FunctionalInterface
    public interface HeadersMapper<T> extends Serializable {
        /**
         * Turns one record into an element.
         *
         * @param log the log's name below the root, or empty if the location is one log
         * @param sequence the record's sequence
         * @param timestamp its time, in milliseconds since 1970
         * @param key its key, or null
         * @param value its value, or null for a tombstone
         * @param headers its headers, in order
         * @return the element, or null to leave the record out
         * @throws IOException to fail the job
         */
        @Nullable
        T map(
                String log,
                long sequence,
                long timestamp,
                byte @Nullable [] key,
                byte @Nullable [] value,
                List<Header> headers)
                throws IOException;
    }

    /** Makes the elements. */
    private final Elements<T> elements;

    /** What to read. */
    private final SourceSettings settings;

    private ForelogSource(Elements<T> elements, SourceSettings settings) {
        this.elements = elements;
        this.settings = settings;
    }

    /**
     * Creates a source of the records' values. Tombstones are left out.
     *
     * @param <T> the type of the stream's elements
     * @param location a log or a root that all task managers and the job manager can reach
     * @param schema makes elements from each value
     * @return the source
     */
    public static <T> ForelogSource<T> from(String location, DeserializationSchema<T> schema) {
        return new ForelogSource<>(
                new Elements.OfValues<>(requireNonNull(schema)), new SourceSettings(Names.absolute(location)));
    }

    /**
     * Creates a source of whole records.
     *
     * @param <T> the type of the stream's elements
     * @param location a log or a root that all task managers and the job manager can reach
     * @param type the elements' type
     * @param mapper makes an element from each record
     * @return the source
     */
    public static <T> ForelogSource<T> from(String location, TypeInformation<T> type, RecordMapper<T> mapper) {
        requireNonNull(mapper);
        return from(
                location,
                type,
                (log, sequence, timestamp, key, value, headers) -> mapper.map(log, sequence, timestamp, key, value));
    }

    /**
     * Creates a source of whole records with their headers.
     *
     * @param <T> the type of the stream's elements
     * @param location a log or a root that all task managers and the job manager can reach
     * @param type the elements' type
     * @param mapper makes an element from each record
     * @return the source
     */
    public static <T> ForelogSource<T> from(String location, TypeInformation<T> type, HeadersMapper<T> mapper) {
        return new ForelogSource<>(
                new Elements.OfRecords<>(requireNonNull(type), requireNonNull(mapper)),
                new SourceSettings(Names.absolute(location)));
    }

    private ForelogSource<T> with(Consumer<SourceSettings> change) {
        SourceSettings copy = settings.copy();
        change.accept(copy);
        return new ForelogSource<>(elements, copy);
    }

    /** {@return a copy that ends with what the logs hold when the job first starts} */
    public ForelogSource<T> bounded() {
        return with(copy -> copy.bounded = true);
    }

    /** {@return a copy that starts at the end of the logs that exist when the job first starts, unless they have its cursor} */
    public ForelogSource<T> startingAtEnd() {
        return with(copy -> copy.startsAtEnd = true);
    }

    /** {@return a copy that takes its location for a root, and waits for logs if none is there yet} */
    public ForelogSource<T> asRoot() {
        return with(copy -> copy.root = true);
    }

    /**
     * {@return a copy that reads committed records only, or all that are durable}
     *
     * @param committedOnly which; by default true for each log that has commits or checkpoints
     */
    public ForelogSource<T> withCommitted(boolean committedOnly) {
        return with(copy -> copy.committed = committedOnly);
    }

    /**
     * Keeps each log's position of the last completed checkpoint in a cursor, which holds retention back. A job without
     * state starts there. A job that takes no checkpoints is refused, and one whose cursor someone else has moved fails.
     *
     * @param name the cursor's name
     * @return a copy that does so
     */
    public ForelogSource<T> withCursor(String name) {
        return with(copy -> copy.cursor = requireNonNull(name));
    }

    /**
     * {@return a copy that fails, or else warns and goes on, when records were trimmed before it read them, or truncated after}
     *
     * @param fails which; by default true
     */
    public ForelogSource<T> withFailOnDataLoss(boolean fails) {
        return with(copy -> copy.failsOnDataLoss = fails);
    }

    /**
     * {@return a copy with that longest pause between two looks at a log that has nothing new}
     *
     * @param interval from a millisecond to an hour; by default 250 ms. New logs are looked for every four of these
     */
    public ForelogSource<T> withPollInterval(Duration interval) {
        if (interval.toMillis() < 1 || interval.toMinutes() > 60) {
            throw new IllegalArgumentException(
                    "the poll interval lies between a millisecond and an hour, and " + interval + " does not");
        }
        return with(copy -> copy.pollMillis = interval.toMillis());
    }

    /**
     * {@return a copy that opens its views with those options}
     *
     * @param factory makes the options
     */
    public ForelogSource<T> withOptions(ForelogSink.OptionsFactory factory) {
        return with(copy -> copy.options = requireNonNull(factory));
    }

    @Override
    public Boundedness getBoundedness() {
        return settings.bounded ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public TypeInformation<T> getProducedType() {
        return elements.type();
    }

    @Override
    public SourceReader<T, LogSplit> createReader(SourceReaderContext context) throws Exception {
        if (settings.cursor != null) {
            JobChecks.requireCheckpoints(context, settings.location, settings.cursor);
        }
        elements.open(context);
        return new SubtaskReader<>(settings, elements, context, new SourceViews(settings));
    }

    @Override
    public SplitEnumerator<LogSplit, SplitsState> createEnumerator(SplitEnumeratorContext<LogSplit> context) {
        return restoreEnumerator(context, SplitsState.NEW);
    }

    @Override
    public SplitEnumerator<LogSplit, SplitsState> restoreEnumerator(
            SplitEnumeratorContext<LogSplit> context, SplitsState state) {
        return new LogEnumerator(settings, context, state);
    }

    @Override
    public SimpleVersionedSerializer<LogSplit> getSplitSerializer() {
        return new LogSplit.Serializer();
    }

    @Override
    public SimpleVersionedSerializer<SplitsState> getEnumeratorCheckpointSerializer() {
        return new SplitsState.Serializer();
    }
}
