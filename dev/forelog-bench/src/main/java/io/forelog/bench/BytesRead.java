package io.forelog.bench;

import io.forelog.Forelog;
import io.forelog.bench.Results.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/** What small operations take from the file system, in a log whose only segment holds 60 MB that were written in bulk. */
final class BytesRead {
    static final Workload OPEN = new Workload("read to open and append after a clean close, 60 MB", "KiB");
    static final Workload TRUNCATED = new Workload("read for the first record after a truncation, 60 MB", "KiB");
    static final Workload POINT = new Workload("read for a record of 256 B at random, 60 MB", "KiB");
    static final String SAME_OWNER = "same owner";
    static final String REOPENED = "reopened";

    private static final Workload TRUNCATION = new Workload("read for the truncation itself, 60 MB", "KiB");
    private static final String FORELOG = Contender.FORELOG.title;
    private static final long LOG_BYTES = 60_000_000;
    private static final int POINT_READS = 5000;

    private interface Step {
        void take() throws IOException;
    }

    private BytesRead() {}

    static void run(Bench bench) throws Exception {
        round(bench, new Results()); // Loading classes reads too.
        for (int round = 0; round < bench.rounds; round++) {
            round(bench, bench.results);
        }
    }

    private static void round(Bench bench, Results results) throws Exception {
        bench.clean();
        filled(bench.directory("closed"), 1000).close();
        long before = readSoFar();
        try (Forelog log = Forelog.open(bench.directory("closed"))) {
            log.append(new byte[8]);
            results.add(OPEN, FORELOG, (readSoFar() - before) / 1024.0);
        }

        try (Forelog log = filled(bench.directory("owned"), 1000)) {
            results.add(TRUNCATION, FORELOG, kibOf(() -> log.truncateFrom(59_990)));
            results.add(TRUNCATED, SAME_OWNER, kibOf(() -> log.read(30_000)));
        }

        try (Forelog log = filled(bench.directory("reopened"), 1000)) {
            log.truncateFrom(59_990);
        }
        try (Forelog log = Forelog.open(bench.directory("reopened"))) {
            results.add(TRUNCATED, REOPENED, kibOf(() -> log.read(30_000)));
        }

        filled(bench.directory("small"), 256).close();
        try (Forelog log = Forelog.open(bench.directory("small"))) {
            readAtRandom(log); // Loads the index.
            results.add(POINT, FORELOG, kibOf(() -> readAtRandom(log)) / POINT_READS);
        }
    }

    private static Forelog filled(Path place, int recordBytes) throws Exception {
        Forelog log = Forelog.open(place);
        Bench.fill(new ForelogLog(log), recordBytes, LOG_BYTES);
        return log;
    }

    private static void readAtRandom(Forelog log) throws IOException {
        for (long sequence :
                new Random().longs(POINT_READS, 0, log.nextSequence()).toArray()) {
            log.read(sequence);
        }
    }

    private static double kibOf(Step step) throws IOException {
        long before = readSoFar();
        step.take();
        return (readSoFar() - before) / 1024.0;
    }

    static long readSoFar() throws IOException {
        return Long.parseLong(
                Files.readAllLines(Path.of("/proc/self/io")).get(0).replace("rchar: ", ""));
    }
}
