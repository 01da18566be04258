package io.forelog.bench;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.FileRecords;
import org.apache.kafka.common.record.MemoryRecords;
import org.apache.kafka.common.record.MemoryRecordsBuilder;
import org.apache.kafka.common.record.RecordBatch;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.BufferSupplier;
import org.apache.kafka.common.utils.CloseableIterator;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.server.storage.log.FetchIsolation;
import org.apache.kafka.server.util.KafkaScheduler;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.apache.kafka.storage.internals.log.LogDirFailureChannel;
import org.apache.kafka.storage.internals.log.LogStartOffsetIncrementReason;
import org.apache.kafka.storage.internals.log.ProducerStateManagerConfig;
import org.apache.kafka.storage.internals.log.UnifiedLog;
import org.apache.kafka.storage.log.metrics.BrokerTopicStats;
import org.jspecify.annotations.Nullable;

/** One partition's {@code UnifiedLog}, given batches as a producer would, and its recovery point as a broker would. */
final class KafkaLog implements Log {
    private final KafkaScheduler scheduler = new KafkaScheduler(2);
    private final LentGroupCommit group = new LentGroupCommit(this);
    private final ByteBuffer buffer = ByteBuffer.allocate(2 * BATCH_BYTES);
    private final Path recoveryPoint;
    private final UnifiedLog log;
    private final Compression compression;
    private @Nullable MemoryRecordsBuilder batch;
    private int batchBytes;
    private long savedPoint;
    private long mark;

    KafkaLog(Path directory, Compression compression) throws IOException {
        this.compression = compression;
        scheduler.startup();
        recoveryPoint = directory.resolve("recovery-point");
        savedPoint = Files.exists(recoveryPoint) ? Long.parseLong(Files.readString(recoveryPoint)) : 0;
        log = UnifiedLog.create(
                directory.resolve("bench-0").toFile(),
                new LogConfig(Map.of("segment.bytes", SEGMENT_BYTES, "file.delete.delay.ms", 0L)),
                0,
                savedPoint,
                scheduler,
                new BrokerTopicStats(),
                Time.SYSTEM,
                300_000,
                new ProducerStateManagerConfig(86_400_000, false),
                600_000,
                new LogDirFailureChannel(1),
                false,
                Optional.empty());
    }

    @Override
    public void append(byte[] value) throws Exception {
        group.append(value);
    }

    @Override
    public void write(byte[] value) throws IOException {
        if (batch == null) {
            batch = MemoryRecords.builder(buffer.clear(), compression, TimestampType.CREATE_TIME, 0);
            batchBytes = 0;
        }
        batch.append(System.currentTimeMillis(), null, value);
        batchBytes += value.length;
        if (batchBytes >= BATCH_BYTES) {
            drain();
        }
    }

    private void drain() throws IOException {
        if (batch != null) {
            log.appendAsLeader(batch.build(), 0);
            batch = null;
        }
    }

    @Override
    public void sync() throws IOException {
        drain();
        log.flush(false);
        if (log.recoveryPoint() - savedPoint > 100_000) {
            savedPoint = log.recoveryPoint();
            Files.writeString(recoveryPoint, Long.toString(savedPoint));
        }
    }

    @Override
    public void trim() throws IOException {
        log.updateHighWatermark(log.logEndOffset());
        log.maybeIncrementLogStartOffset(mark, LogStartOffsetIncrementReason.ClientRecordDeletion);
        log.deleteOldSegments();
        mark = log.logEndOffset();
    }

    @Override
    public long replay() throws IOException {
        long sum = 0;
        ByteBuffer bytes = ByteBuffer.allocateDirect(BATCH_BYTES * 21 / 10);
        BufferSupplier buffers = BufferSupplier.create();
        for (long offset = 0; offset < log.logEndOffset(); ) {
            FileRecords stored = (FileRecords) log.read(offset, bytes.capacity(), FetchIsolation.LOG_END, true).records;
            stored.readInto(bytes.clear().limit(stored.sizeInBytes()), 0);
            for (RecordBatch records : MemoryRecords.readableRecords(bytes).batches()) {
                records.ensureValid();
                try (CloseableIterator<org.apache.kafka.common.record.Record> each =
                        records.streamingIterator(buffers)) {
                    while (each.hasNext()) {
                        org.apache.kafka.common.record.Record record = each.next();
                        sum += record.valueSize() + record.value().get();
                    }
                }
                offset = records.nextOffset();
            }
        }
        return sum;
    }

    long bytes() {
        return log.size();
    }

    @Override
    public void close() throws IOException {
        try {
            scheduler.shutdown();
        } catch (InterruptedException e) {
            throw new IOException(e);
        } finally {
            log.close();
        }
    }
}
