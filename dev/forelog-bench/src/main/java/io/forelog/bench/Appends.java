package io.forelog.bench;

import io.forelog.Forelog;
import io.forelog.bench.Results.Workload;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.HdrHistogram.Histogram;

/** Durable appends of 256 bytes, as fast as they go. */
final class Appends {
    static final Workload ONE = new Workload("append, 1 thread", "records/s");
    static final Workload MANY = new Workload("append, 64 threads", "records/s");
    static final Workload ASYNC = new Workload("appendAsync, 1 thread", "records/s");
    static final Workload VIRTUAL = new Workload("append, 10,000 virtual threads", "records/s");

    static final long TURN_NANOS = 1_000_000_000;
    private static final byte[] VALUE = Bench.value(256);

    private Appends() {}

    static void run(Bench bench) throws Exception {
        alone(bench, Entrant.withBareLoops(bench, ONE));
        List<Contender> many = bench.entering(
                MANY,
                contender -> contender.syncs() && contender != Contender.BARE,
                Bench.peersBut(Contender.ROCKSDB, Contender.KAFKA));
        blocking(bench, MANY, 64, Entrant.of(many));
        if (bench.quick) {
            return;
        }
        for (int round = 0; round < 2 * bench.rounds - 1; round++) {
            async(bench);
        }
        if (Runtime.version().feature() >= 21) {
            blocking(
                    bench,
                    VIRTUAL,
                    10_000,
                    Entrant.of(bench.entering(VIRTUAL, Contender.FORELOG::equals, any -> true)));
        }
    }

    static long turnNanos(Bench bench) {
        return bench.quick ? TURN_NANOS * 3 / 10 : TURN_NANOS;
    }

    private static void alone(Bench bench, List<Entrant> entering) throws Exception {
        for (int round = -1; round < 2 * bench.rounds - 1; round++) {
            try (SideBySide open = new SideBySide(bench, entering)) {
                Bench.inTurns(round < 0 ? 200 : bench.quick ? 30 : 80, open.players, player -> {
                    for (int i = 0; i < 100; i++) {
                        long before = System.nanoTime();
                        player.log().append(VALUE);
                        player.nanos().recordValue(System.nanoTime() - before);
                    }
                });
                for (SideBySide.Player player : round < 0 ? List.<SideBySide.Player>of() : open.players) {
                    bench.results.add(ONE, player.title(), 1e9 / player.nanos().getMean());
                    bench.results.series(ONE, player.title()).nanos.add(player.nanos());
                }
            }
        }
    }

    private static void blocking(Bench bench, Workload workload, int threads, List<Entrant> entering) throws Exception {
        Bench.inTurns(1, entering, entrant -> {
            try (Log log = entrant.openNew(bench)) {
                rate(log, threads, TURN_NANOS, new Histogram(3));
            }
        });
        Bench.inTurns(2 * bench.rounds - 1, entering, entrant -> {
            Histogram nanos = bench.results.series(workload, entrant.title()).nanos;
            try (Log log = entrant.openNew(bench)) {
                bench.results.add(workload, entrant.title(), rate(log, threads, turnNanos(bench), nanos));
            }
        });
    }

    /** Appends for a turn, and returns the records a second. */
    static double rate(Writing log, int threads, long turnNanos, Histogram all) throws Exception {
        ExecutorService pool = threads > 1000
                ? (ExecutorService) Executors.class
                        .getMethod("newVirtualThreadPerTaskExecutor")
                        .invoke(null)
                : Executors.newFixedThreadPool(threads);
        try {
            log.append(VALUE);
            long start = System.nanoTime();
            Callable<long[]> loop = () -> {
                LongStream.Builder nanos = LongStream.builder();
                for (long now = System.nanoTime(); now - start < turnNanos; ) {
                    long before = now;
                    log.append(VALUE);
                    now = System.nanoTime();
                    nanos.add(now - before);
                }
                return nanos.build().toArray();
            };
            List<Future<long[]>> loops = pool.invokeAll(Collections.nCopies(threads, loop));
            long took = System.nanoTime() - start;
            long before = all.getTotalCount();
            for (Future<long[]> done : loops) {
                LongStream.of(done.get()).forEach(all::recordValue);
            }
            return (all.getTotalCount() - before) * 1e9 / took;
        } finally {
            pool.shutdown();
        }
    }

    private static void async(Bench bench) throws Exception {
        bench.clean();
        Histogram nanos = new org.HdrHistogram.SynchronizedHistogram(3);
        try (Forelog log = Forelog.open(bench.directory("async"))) {
            long start = System.nanoTime();
            long now = start;
            CompletableFuture<?> last;
            do {
                for (int i = 0; i < 63; i++) {
                    last = log.appendAsync(VALUE);
                }
                long before = System.nanoTime();
                last = log.appendAsync(VALUE).thenRun(() -> nanos.recordValue(System.nanoTime() - before));
                now = before;
            } while (now - start < TURN_NANOS);
            last.join();
            bench.results.add(ASYNC, Contender.FORELOG.title, log.nextSequence() * 1e9 / (System.nanoTime() - start));
        }
        bench.results.series(ASYNC, Contender.FORELOG.title).nanos.add(nanos);
    }
}
