package io.forelog.kafka;

import io.forelog.Header;
import io.forelog.LogException;
import io.forelog.LogFullException;
import io.forelog.LogState;
import io.forelog.Options;
import io.forelog.streams.SharedLog;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * A Kafka producer whose {@code send} completes when the record is durable in a log. A background thread forwards the records in order, also
 * after a restart: at least once, and with a {@code transactional.id} exactly once. A record that Kafka will never take goes to the log's stream
 * {@code rejected}, with the reason. Thread-safe.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class SpoolingProducer<K, V> implements Producer<K, V> {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(5);
    private static final int UNKNOWN = -1;

    private final Settings settings;
    private final Serializer<K> keys;
    private final Serializer<V> values;

    private final Clock clock;
    private final Spool spool;
    private final Room room;
    private final Forwarder forwarder;
    private final Metrics metrics;
    private final Set<CompletableFuture<RecordMetadata>> unanswered = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean closed = new AtomicBoolean();

    // Guarded by this.
    private @Nullable Producer<byte[], byte[]> lookups;

    private SpoolingProducer(
            SharedLog log,
            @Nullable File onDisk,
            Options options,
            Settings settings,
            Serializer<K> keys,
            Serializer<V> values)
            throws LogException {
        this.settings = settings;
        this.keys = keys;
        this.values = values;
        this.clock = options.clock();
        this.spool = new Spool(log, options.batchLimit());
        this.room = new Room(spool, onDisk);

        this.forwarder = new Forwarder(settings, spool);
        this.metrics = SpoolMetrics.of(settings, spool, forwarder);
        forwarder.start();
    }

    /**
     * Opens a spool or creates it, and goes on forwarding what it has. Kafka need not be up.
     *
     * @param location of a shared log that serves nothing else
     * @param options of that log. With a size cap or on a ring, the spool is full when its records take half of that
     * @param producerProperties as for a {@link KafkaProducer}, with the serializers
     * @param <K> the type of the keys
     * @param <V> the type of the values
     * @return the producer, which the caller must close
     * @throws LogException if the log cannot be opened, or has the mark of a loss
     * @throws org.apache.kafka.common.config.ConfigException for a property that makes no sense, or that a spool cannot honour
     */
    public static <K, V> SpoolingProducer<K, V> open(String location, Options options, Properties producerProperties)
            throws LogException {
        return open(() -> SharedLog.open(location, options), new File(location), options, producerProperties);
    }

    /**
     * Does what {@link #open(String, Options, Properties)} does, in a directory.
     *
     * @param directory of the log
     * @param options of the log
     * @param producerProperties as for a {@link KafkaProducer}, with the serializers
     * @param <K> the type of the keys
     * @param <V> the type of the values
     * @return the producer, which the caller must close
     * @throws LogException if the log cannot be opened, or has the mark of a loss
     */
    public static <K, V> SpoolingProducer<K, V> open(Path directory, Options options, Properties producerProperties)
            throws LogException {
        File onDisk = directory.getFileSystem().equals(FileSystems.getDefault()) ? directory.toFile() : null;
        return open(() -> SharedLog.open(directory, options), onDisk, options, producerProperties);
    }

    /**
     * Does what {@link #open(String, Options, Properties)} does, with serializers that are set up already.
     *
     * @param location of the log
     * @param options of the log
     * @param producerProperties as for a {@link KafkaProducer}
     * @param keys is closed with the producer
     * @param values is closed with the producer
     * @param <K> the type of the keys
     * @param <V> the type of the values
     * @return the producer, which the caller must close
     * @throws LogException if the log cannot be opened, or has the mark of a loss
     */
    public static <K, V> SpoolingProducer<K, V> open(
            String location, Options options, Properties producerProperties, Serializer<K> keys, Serializer<V> values)
            throws LogException {
        Settings settings = new Settings(producerProperties, true);
        return open(() -> SharedLog.open(location, options), new File(location), options, settings, keys, values);
    }

    private interface Opener {
        SharedLog open() throws LogException;
    }

    private static <K, V> SpoolingProducer<K, V> open(
            Opener opener, @Nullable File onDisk, Options options, Properties properties) throws LogException {
        Settings settings = new Settings(properties, false);
        Serializer<K> keys = settings.serializer(true);
        Serializer<V> values = settings.serializer(false);
        try {
            return open(opener, onDisk, options, settings, keys, values);
        } catch (LogException | RuntimeException e) {
            try (keys;
                    values) {
                throw e;
            }
        }
    }

    private static <K, V> SpoolingProducer<K, V> open(
            Opener opener,
            @Nullable File onDisk,
            Options options,
            Settings settings,
            Serializer<K> keys,
            Serializer<V> values)
            throws LogException {
        SharedLog log = opener.open();
        try {
            return new SpoolingProducer<>(log, onDisk, options, settings, keys, values);
        } catch (LogException | RuntimeException e) {
            try (log) {
                throw e;
            }
        }
    }

    @Override
    public Future<RecordMetadata> send(ProducerRecord<K, V> record) {
        return send(record, null);
    }

    /**
     * Adds a record to the spool. While that is full, this blocks for up to {@code max.block.ms}.
     *
     * @param record whose timestamp, if it has none, is the present time
     * @param callback runs before the future completes, in the order of the records
     * @return a future that completes when the record is durable in the log. Its metadata has no offset, and a partition only if the record had one
     * @throws BufferExhaustedException if the spool has stayed full
     * @throws RecordTooLargeException if the log cannot take such a record
     * @throws KafkaException if the log has failed
     */
    @Override
    @SuppressWarnings("CollectionUndefinedEquality") // Futures are told apart by identity.
    public Future<RecordMetadata> send(ProducerRecord<K, V> record, @Nullable Callback callback) {
        if (closed.get()) {
            throw new IllegalStateException("the producer is closed");
        }
        Spooled spooled = serialize(record);
        String excess = spooled.excess(spool.maxRecordBytes);
        if (excess != null) {
            throw new RecordTooLargeException(excess);
        }
        CompletableFuture<Long> durable = call(() -> {
            room.take(spooled.bytes(), settings.maxBlock());
            spool.runs.begin();
            CompletableFuture<Long> entered = spool.outbox.appendAsync(spooled.toBatch(null));
            if (entered.isCompletedExceptionally()
                    && entered.handle((none, e) -> e).join() instanceof LogException e
                    && e.refused()) {
                throw e;
            }
            return entered;
        });
        RecordMetadata metadata = new RecordMetadata(
                new TopicPartition(record.topic(), record.partition() == null ? UNKNOWN : record.partition()),
                UNKNOWN,
                0,
                spooled.timestamp(),
                lengthOf(spooled.key()),
                lengthOf(spooled.value()));
        CompletableFuture<RecordMetadata> answer =
                durable.handle((sequence, error) -> answer(metadata, error, callback));
        unanswered.add(answer);
        // A stage of its own, so that cancelling it keeps neither the callback nor a flush from its work.
        return answer.whenComplete((result, error) -> unanswered.remove(answer)).copy();
    }

    private Spooled serialize(ProducerRecord<K, V> record) {
        byte[] key = keys.serialize(record.topic(), record.headers(), record.key());
        byte[] value = values.serialize(record.topic(), record.headers(), record.value());
        List<Header> headers = new ArrayList<>();
        record.headers().forEach(header -> headers.add(new Header(header.key(), header.value())));
        long timestamp = record.timestamp() == null ? clock.millis() : record.timestamp();
        return new Spooled(record.topic(), record.partition(), timestamp, key, value, headers);
    }

    private static int lengthOf(byte @Nullable [] bytes) {
        return bytes == null ? UNKNOWN : bytes.length;
    }

    private static RecordMetadata answer(
            RecordMetadata metadata, @Nullable Throwable error, @Nullable Callback callback) {
        KafkaException failure = error == null ? null : new KafkaException(error.getMessage(), error);
        try {
            if (callback != null) {
                callback.onCompletion(metadata, failure);
            }
        } catch (RuntimeException e) {
            System.getLogger("io.forelog").log(System.Logger.Level.WARNING, "the callback of a send has thrown", e);
        }
        if (failure != null) {
            throw new CompletionException(failure);
        }
        return metadata;
    }

    /** Returns when the records that were sent before are durable in the log or have failed, and their callbacks have run. It does not wait for Kafka. */
    @Override
    public void flush() {
        for (CompletableFuture<RecordMetadata> answer : List.copyOf(unanswered)) {
            answer.exceptionally(error -> null).join();
        }
    }

    /**
     * Waits until the records that were sent before are in Kafka, or set aside.
     *
     * @param timeout the longest wait
     * @return false if some are still waiting
     */
    public boolean awaitForwarded(Duration timeout) {
        return call(() -> forwarder.awaitEmpty(timeout, timeout));
    }

    /** {@return why the last attempt to forward has failed, until one succeeds} */
    public Optional<Throwable> forwardingFailure() {
        return Optional.ofNullable(forwarder.failure());
    }

    /**
     * Moves the records that are set aside back to the end of the outbox, as after their topic was made or its limit raised.
     *
     * @return how many those were
     */
    public long resendRejected() {
        return call(() -> {
            spool.runs.begin();
            return spool.rejected.moveAllTo(Spool.OUTBOX);
        });
    }

    /** {@return the log, for its figures, its failure and its stream {@code rejected}. It is closed with the producer} */
    public SharedLog log() {
        return spool.log;
    }

    /** {@return the group {@code forelog-spool}, and the metrics of the Kafka producer that is forwarding} */
    @Override
    public Map<MetricName, ? extends Metric> metrics() {
        Map<MetricName, Metric> all = new HashMap<>(forwarder.metrics());
        all.putAll(metrics.metrics());
        return Collections.unmodifiableMap(all);
    }

    /** Asks Kafka, and so needs it to be up. */
    @Override
    public List<PartitionInfo> partitionsFor(String topic) {
        return lookups().partitionsFor(topic);
    }

    private synchronized Producer<byte[], byte[]> lookups() {
        if (closed.get()) {
            throw new IllegalStateException("the producer is closed");
        }
        lookups = lookups == null ? new KafkaProducer<>(settings.forLookups("lookups")) : lookups;
        return lookups;
    }

    private synchronized void closeLookups() {
        if (lookups != null) {
            lookups.close(Duration.ZERO);
        }
    }

    /** Closes with a timeout of 30 seconds. */
    @Override
    public void close() {
        close(CLOSE_TIMEOUT);
    }

    /**
     * Makes all records durable, and closes the log. The next open forwards what is left.
     *
     * @param timeout for how long to go on forwarding first. That ends sooner if Kafka takes nothing for 5 seconds
     */
    @Override
    public void close(Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("a timeout cannot be negative: " + timeout);
        }
        if (closed.getAndSet(true)) {
            return;
        }
        call(() -> {
            SharedLog log = spool.log;
            Metrics own = metrics;
            Closeable others = this::closeLookups;
            try (keys;
                    values;
                    own;
                    others;
                    log) {
                try {
                    return log.state() == LogState.OPEN && forwarder.awaitEmpty(timeout, CLOSE_PATIENCE);
                } finally {
                    forwarder.stop();
                }
            }
        });
    }

    private interface Call<T> {
        T run() throws IOException, InterruptedException;
    }

    /** Throws Kafka's kinds of exceptions. */
    private static <T> T call(Call<T> call) {
        try {
            return call.run();
        } catch (LogFullException e) {
            throw (KafkaException) new BufferExhaustedException(e.getMessage()).initCause(e);
        } catch (IOException e) {
            throw new KafkaException(e.getMessage(), e);
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }

    private static UnsupportedOperationException refused(String method, String reason) {
        return new UnsupportedOperationException("a SpoolingProducer has no " + method + ", since " + reason);
    }

    private static UnsupportedOperationException noTransactions(String method) {
        return refused(
                method,
                "it answers before Kafka has a record. With a transactional.id, it forwards in transactions of its own");
    }

    private static UnsupportedOperationException noTelemetry(String method) {
        return refused(method, "its Kafka clients come and go");
    }

    @Override
    public void initTransactions() {
        throw noTransactions("initTransactions");
    }

    @Override
    public void beginTransaction() {
        throw noTransactions("beginTransaction");
    }

    @Override
    public void sendOffsetsToTransaction(Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group) {
        throw noTransactions("sendOffsetsToTransaction");
    }

    @Override
    public void commitTransaction() {
        throw noTransactions("commitTransaction");
    }

    @Override
    public void abortTransaction() {
        throw noTransactions("abortTransaction");
    }

    @Override
    public void registerMetricForSubscription(KafkaMetric metric) {
        throw noTelemetry("registerMetricForSubscription");
    }

    @Override
    public void unregisterMetricFromSubscription(KafkaMetric metric) {
        throw noTelemetry("unregisterMetricFromSubscription");
    }

    @Override
    public Uuid clientInstanceId(Duration timeout) {
        throw noTelemetry("clientInstanceId");
    }
}
