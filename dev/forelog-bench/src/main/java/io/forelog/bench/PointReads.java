package io.forelog.bench;

import static java.util.Objects.requireNonNull;

import io.forelog.Forelog;
import io.forelog.bench.Results.Workload;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import org.rocksdb.CompressionType;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** Reads records of 256 bytes at random from the page cache, beside RocksDB's {@code get} from its tables. */
final class PointReads {
    private static final int READS = 50_000;

    /** Returns a record, which starts with its sequence. */
    private interface Source {
        byte[] read(long sequence) throws Exception;
    }

    private PointReads() {}

    private static long logBytes(boolean quick) {
        return quick ? Bench.GIB / 4 : Bench.GIB;
    }

    static Workload workload(boolean quick) {
        return new Workload("point reads, 256 B, " + Bench.size(logBytes(quick)), "reads/s");
    }

    static void run(Bench bench) throws Exception {
        long records = logBytes(bench.quick) / 256;
        RocksDB.loadLibrary();
        try (org.rocksdb.Options options = new org.rocksdb.Options()
                        .setCreateIfMissing(true)
                        // A hash index in each block, and a block cache for an eighth of the data.
                        .optimizeForPointLookup((logBytes(bench.quick) / 8) >> 20)
                        .setOptimizeFiltersForHits(true)
                        .setCompressionType(CompressionType.NO_COMPRESSION);
                ReadOptions verified = new ReadOptions().setVerifyChecksums(true);
                RocksDB db =
                        RocksDB.open(options, bench.directory(Contender.ROCKSDB).toString());
                Forelog log = Forelog.open(bench.directory(Contender.FORELOG))) {
            fill(log, db, records);
            bench.settle();
            byte[] value = new byte[256];
            Source own = sequence -> requireNonNull(log.read(sequence).value());
            Source rocks = sequence -> {
                db.get(verified, RocksLog.key(sequence), value);
                return value;
            };
            Workload workload = workload(bench.quick);
            List<Contender> entering =
                    bench.entering(workload, List.of(Contender.FORELOG, Contender.ROCKSDB)::contains, any -> true);
            Bench.inTurns(3, entering, contender -> rate(contender == Contender.FORELOG ? own : rocks, records));
            Bench.inTurns(2 * bench.rounds - 1, entering, contender -> {
                Replay.warm(bench.directory(contender));
                bench.results.add(
                        workload, contender.title, rate(contender == Contender.FORELOG ? own : rocks, records));
            });
        }
    }

    private static void fill(Forelog log, RocksDB db, long records) throws Exception {
        byte[] value = Bench.value(256);
        try (WriteOptions unlogged = new WriteOptions().setDisableWAL(true);
                WriteBatch batch = new WriteBatch()) {
            for (long sequence = 0; sequence < records; sequence++) {
                ByteBuffer.wrap(value).putLong(sequence);
                log.write(value);
                batch.put(RocksLog.key(sequence), value);
                if (batch.count() == 2048) {
                    db.write(unlogged, batch);
                    batch.clear();
                }
            }
            db.write(unlogged, batch);
        }
        log.sync();
        db.compactRange(); // Flushes the memtable first.
    }

    private static double rate(Source source, long records) throws Exception {
        long[] sequences = new Random().longs(READS, 0, records).toArray();
        long start = System.nanoTime();
        for (long sequence : sequences) {
            if (ByteBuffer.wrap(source.read(sequence)).getLong() != sequence) {
                throw new IllegalStateException("the read of " + sequence + " gave another record");
            }
        }
        return READS * 1e9 / (System.nanoTime() - start);
    }
}
