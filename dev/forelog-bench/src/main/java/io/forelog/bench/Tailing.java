package io.forelog.bench;

import static java.util.Objects.requireNonNull;

import io.forelog.Forelog;
import io.forelog.LogReader;
import io.forelog.bench.Results.Workload;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** Durable appends from one thread, while 100 readers wait for each of them on the owner. */
final class Tailing {
    static final Workload RATE = new Workload("append, 1 thread, 100 tailing readers", "records/s");
    static final String ALONE = "Forelog without readers";

    private Tailing() {}

    static void run(Bench bench) throws Exception {
        List<String> rows = List.of(Contender.FORELOG.title, ALONE);
        rows.forEach(row -> bench.results.series(RATE, row));
        Bench.inTurns(1, rows, row -> turn(bench, row, Appends.TURN_NANOS, new Results()));
        Bench.inTurns(2 * bench.rounds - 1, rows, row -> turn(bench, row, Appends.turnNanos(bench), bench.results));
    }

    private static void turn(Bench bench, String row, long turnNanos, Results results) throws Exception {
        bench.clean();
        int readers = row.equals(ALONE) ? 0 : 100;
        ExecutorService pool = Executors.newCachedThreadPool();
        try (Forelog log = Forelog.open(bench.directory("log"))) {
            CountDownLatch started = new CountDownLatch(readers);
            List<Future<Long>> counts = Stream.generate(() -> pool.submit(() -> tail(log, started)))
                    .limit(readers)
                    .toList();
            started.await();
            results.add(RATE, row, Appends.rate(new ForelogLog(log), 1, turnNanos, results.series(RATE, row).nanos));
            long appended = log.append(new byte[0]);
            for (Future<Long> count : counts) {
                if (count.get() != appended) {
                    throw new IllegalStateException("a reader got " + count.get() + " records of " + appended);
                }
            }
        } finally {
            pool.shutdown();
        }
    }

    /** Counts the records that come in order before an empty one. */
    private static long tail(Forelog log, CountDownLatch started) throws IOException {
        started.countDown();
        long count = 0;
        try (LogReader reader = log.reader(0)) {
            while (reader.next(Duration.ofSeconds(30))
                    && reader.sequence() == count
                    && requireNonNull(reader.value()).hasRemaining()) {
                count++;
            }
        }
        return count;
    }
}
