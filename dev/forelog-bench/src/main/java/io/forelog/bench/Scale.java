package io.forelog.bench;

import io.forelog.Forelog;
import io.forelog.bench.Results.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;

/** Shows that what Forelog costs does not grow with the size of a log. */
final class Scale {
    static final Workload REOPEN = new Workload("reopen after kill, 10 GiB", "ms");
    static final Workload READ = new Workload("read at random, 10 GiB", "µs");

    private static final Workload MEMORY =
            new Workload("peak resident memory, write and replay in a 64 MiB heap", "MiB");

    private Scale() {}

    static void run(Bench bench) throws Exception {
        List<String> sizes = List.of("1 GiB", "10 GiB");
        for (String size : sizes) {
            List<String> small = List.of("-Xmx64m", "-XX:MaxDirectMemorySize=64m");
            String peak = Child.firstLineOf(small, Scale.class, bench.directory(size), size.replace(" GiB", ""));
            bench.results.add(MEMORY, size, Long.parseLong(peak) / 1024.0);
            bench.results.series(REOPEN, size);
            bench.results.series(READ, size);
        }
        Bench.inTurns(bench.rounds, sizes, size -> pointReads(bench, size));
        Bench.inTurns(
                2 * bench.rounds + 1,
                sizes,
                size -> bench.results.add(
                        REOPEN, size, Reopen.measure(bench, Contender.FORELOG, bench.directory(size))));
    }

    private static void pointReads(Bench bench, String size) throws IOException {
        int reads = 50_000;
        Random random = new Random();
        try (Forelog log = Forelog.open(bench.directory(size))) {
            long end = log.nextSequence();
            for (int i = 0; i < reads; i++) {
                log.read(random.nextLong(end));
            }
            long start = System.nanoTime();
            for (int i = 0; i < reads; i++) {
                long before = System.nanoTime();
                log.read(random.nextLong(end));
                bench.results.series(READ, size).nanos.recordValue(System.nanoTime() - before);
            }
            bench.results.add(READ, size, (System.nanoTime() - start) / 1e3 / reads);
        }
    }

    /** Writes and replays that many GiB, and prints the most KiB that were ever resident. */
    public static void main(String[] arguments) throws Exception {
        long bytes = Long.parseLong(arguments[1]) * Bench.GIB;
        try (Log log = Contender.FORELOG.open(Path.of(arguments[0]), true)) {
            Bench.fill(log, 256, bytes);
            if (log.replay() != bytes / 256 * 257) {
                throw new IllegalStateException("the replay did not see every record");
            }
        }
        System.out.println(peakResidentKib());
    }

    static String peakResidentKib() throws IOException {
        return Files.readString(Path.of("/proc/self/status")).replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1");
    }
}
