package io.forelog.bench;

import io.forelog.Forelog;
import io.forelog.bench.Results.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** A ring in a file, beside bare loops that overwrite another such file with {@code O_DIRECT | O_DSYNC}. */
final class Ring {
    static final Workload APPEND = new Workload("ring, append, 1 thread", "records/s");
    static final Workload BULK = new Workload("ring, appendAsync, 64 KiB", "MB/s");
    static final Workload REOPEN = new Workload("ring, reopen after kill, 10 GiB", "ms");

    private static final long BULK_BYTES = 768 << 20;

    private Ring() {}

    static void run(Bench bench) throws Exception {
        String ring = location(bench, "1 GiB");
        Forelog.open(ring).close();
        Forelog.open("ring:" + bench.directory("bare") + "?capacity=1GiB").close();
        Path bare = bench.directory("bare");
        List<Contender> both = List.of(Contender.FORELOG, Contender.BARE);
        both.forEach(contender -> bench.results.series(APPEND, contender.title));
        both.forEach(contender -> bench.results.series(BULK, contender.title));
        Bench.inTurns(2 * bench.rounds + 1, both, contender -> {
            Histogram nanos = bench.results.series(APPEND, contender.title).nanos;
            try (Log log = contender == Contender.BARE ? new DirectLog(bare, 4096) : new ForelogLog(emptied(ring))) {
                bench.results.add(APPEND, contender.title, Appends.rate(log, 1, Appends.TURN_NANOS, nanos));
            }
        });
        Bench.inTurns(
                2 * bench.rounds + 1,
                both,
                contender -> bench.results.add(
                        BULK, contender.title, contender == Contender.BARE ? bareBulk(bare) : bulk(ring)));
        reopen(bench);
    }

    private static String location(Bench bench, String size) {
        return "ring:" + bench.directory(size) + "?capacity=" + size;
    }

    private static Forelog emptied(String ring) throws IOException {
        Forelog log = Forelog.open(ring);
        log.trimBefore(log.nextSequence());
        log.awaitDeletions();
        return log;
    }

    private static double bulk(String ring) throws IOException {
        byte[] value = Bench.value(64 << 10);
        try (Forelog log = emptied(ring)) {
            long start = System.nanoTime();
            Stream.generate(() -> log.appendAsync(value))
                    .limit(BULK_BYTES / value.length)
                    .toList()
                    .forEach(CompletableFuture::join);
            return Bench.megabytesPerSecond(BULK_BYTES, start);
        }
    }

    private static double bareBulk(Path file) throws Exception {
        int writeBytes = 4 << 20;
        try (Log log = new DirectLog(file, writeBytes)) {
            long start = System.nanoTime();
            Bench.fill(log, writeBytes, BULK_BYTES);
            return Bench.megabytesPerSecond(BULK_BYTES, start);
        }
    }

    private static void reopen(Bench bench) throws Exception {
        List<String> sizes = List.of("1 GiB", "10 GiB");
        for (String size : sizes) {
            try (Log log = new ForelogLog(emptied(location(bench, size)))) {
                // Leaves room for what is written before each kill.
                Bench.fill(log, 64 << 10, Files.size(bench.directory(size)) * 9 / 10 - ((2L * bench.rounds) << 26));
            }
            bench.results.series(REOPEN, size);
        }
        Bench.inTurns(
                2 * bench.rounds - 1,
                sizes,
                size -> bench.results.add(
                        REOPEN, size, Reopen.measure(bench, Contender.FORELOG, location(bench, size))));
    }
}
