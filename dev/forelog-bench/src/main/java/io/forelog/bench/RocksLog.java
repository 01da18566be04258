package io.forelog.bench;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.rocksdb.CompressionType;
import org.rocksdb.FlushOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** Puts under rising keys, with a memtable so large that only the write-ahead log touches the disk. */
final class RocksLog implements Log {
    static {
        RocksDB.loadLibrary();
    }

    private final org.rocksdb.Options options = new org.rocksdb.Options()
            .setCreateIfMissing(true)
            .setWriteBufferSize(4L << 30)
            .setCompressionType(CompressionType.NO_COMPRESSION)
            .setRecycleLogFileNum(4)
            .setWalBytesPerSync(1 << 20)
            .setAvoidFlushDuringRecovery(true)
            .setAvoidFlushDuringShutdown(true);
    private final WriteOptions synced = new WriteOptions().setSync(true);
    private final WriteOptions unsynced = new WriteOptions().setMemtableInsertHintPerBatch(true);
    private final WriteBatch batch = new WriteBatch();
    private final AtomicLong next = new AtomicLong();
    private final RocksDB db;
    private int batchBytes;

    RocksLog(Path directory) throws RocksDBException {
        db = RocksDB.open(options, directory.toString());
        next.set(db.getLatestSequenceNumber());
    }

    static byte[] key(long sequence) {
        return ByteBuffer.allocate(8).putLong(sequence).array();
    }

    @Override
    public void append(byte[] value) throws RocksDBException {
        db.put(synced, key(next.getAndIncrement()), value);
    }

    @Override
    public void write(byte[] value) throws RocksDBException {
        batch.put(key(next.getAndIncrement()), value);
        batchBytes += value.length;
        if (batchBytes >= BATCH_BYTES) {
            drain();
        }
    }

    void appendUnder(byte[] key, byte[] value) throws RocksDBException {
        db.put(synced, key, value);
    }

    /** It has no asynchronous write, so a caller collects a batch and has that synced. */
    void collectUnder(byte[] key, byte[] value) throws RocksDBException {
        batch.put(key, value);
        batchBytes += value.length;
        if (batchBytes >= BATCH_BYTES) {
            db.write(synced, batch);
            batch.clear();
            batchBytes = 0;
        }
    }

    private void drain() throws RocksDBException {
        db.write(unsynced, batch);
        batch.clear();
        batchBytes = 0;
    }

    @Override
    public void sync() throws RocksDBException {
        drain();
        db.syncWal();
    }

    /** It frees its log only by flushing the memtable, so all is deleted first and the flush has nothing to write. */
    @Override
    public void trim() throws RocksDBException {
        db.deleteRange(key(0), key(next.get()));
        try (FlushOptions background = new FlushOptions().setWaitForFlush(false)) {
            db.flush(background);
        }
    }

    /** Returns when the last records are durably gone. */
    void dropLast(int count) throws RocksDBException {
        long end = next.getAndAdd(-count);
        db.deleteRange(synced, key(end - count), key(end));
    }

    @Override
    public long replay() {
        long sum = 0;
        ByteBuffer value = ByteBuffer.allocateDirect(64 << 10);
        try (RocksIterator records = db.newIterator()) {
            for (records.seekToFirst(); records.isValid(); records.next()) {
                sum += records.value(value.clear()) + value.get(0);
            }
        }
        return sum;
    }

    @Override
    public void close() {
        Stream.of(db, batch, synced, unsynced, options).forEach(org.rocksdb.RocksObject::close);
    }
}
