package io.forelog.bench;

import io.forelog.bench.Results.Workload;
import java.util.List;
import org.HdrHistogram.Histogram;

/** Appends five records, truncates the last two, and appends one, over and over. Only the last two steps count. */
final class Truncation {
    static final int CYCLES = 100;

    private static final Workload TIME = new Workload("truncate, then append", "µs");
    private static final byte[] VALUE = Bench.value(256);

    private Truncation() {}

    static void run(Bench bench) throws Exception {
        List<Contender> entering =
                bench.entering(TIME, List.of(Contender.FORELOG, Contender.ROCKSDB)::contains, any -> true);
        Bench.inTurns(1, entering, contender -> meanMicros(bench, contender, new Histogram(3)));
        Bench.inTurns(2 * bench.rounds - 1, entering, contender -> {
            Histogram nanos = bench.results.series(TIME, contender.title).nanos;
            bench.results.add(TIME, contender.title, meanMicros(bench, contender, nanos));
        });
    }

    private static double meanMicros(Bench bench, Contender contender, Histogram all) throws Exception {
        bench.clean();
        Histogram nanos = new Histogram(3);
        try (Log log = contender.open(bench.directory(contender), false)) {
            for (int cycle = 0; cycle < CYCLES; cycle++) {
                appendSome(log);
                long start = System.nanoTime();
                truncateAndAppend(log);
                nanos.recordValue(System.nanoTime() - start);
            }
        }
        all.add(nanos);
        return nanos.getMean() / 1e3;
    }

    static void appendSome(Log log) throws Exception {
        for (int i = 0; i < 5; i++) {
            log.append(VALUE);
        }
    }

    static void truncateAndAppend(Log log) throws Exception {
        if (log instanceof ForelogLog own) {
            own.log.truncateFrom(own.log.nextSequence() - 2);
        } else {
            ((RocksLog) log).dropLast(2);
        }
        log.append(VALUE);
    }
}
