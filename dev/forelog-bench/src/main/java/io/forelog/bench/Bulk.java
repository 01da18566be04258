package io.forelog.bench;

import io.forelog.bench.Results.Workload;
import java.util.List;

/** Writes 1 GiB and syncs it: into a new log, and into one that is synced and trimmed every 128 MiB. */
final class Bulk {
    static final List<Integer> RECORD_BYTES = List.of(256, 64 << 10);

    private static final long STEP_BYTES = 128 << 20;

    private Bulk() {}

    static Workload workload(int recordBytes, boolean steady) {
        return new Workload(
                "write, " + (recordBytes == 256 ? "256 B" : "64 KiB") + (steady ? ", steady state" : ", new log"),
                "MB/s");
    }

    static void run(Bench bench) throws Exception {
        for (int bytes : RECORD_BYTES) {
            Bench.inTurns(1, bench.contenders, contender -> {
                try (Log log = contender.open(bench.directory("warm-up" + contender + bytes), true)) {
                    Bench.fill(log, bytes, STEP_BYTES / 2);
                }
            });
            measure(bench, bytes, false);
            measure(bench, bytes, true);
        }
    }

    private static void measure(Bench bench, int bytes, boolean steady) throws Exception {
        Workload workload = workload(bytes, steady);
        Bench.inTurns(bench.rounds, bench.entering(workload, contender -> !steady || contender.trims()), contender -> {
            bench.clean();
            try (Log log = contender.open(bench.directory(contender), true)) {
                if (steady) {
                    inSteps(log, bytes, 3 * STEP_BYTES);
                }
                long start = System.nanoTime();
                if (steady) {
                    inSteps(log, bytes, Bench.GIB);
                } else {
                    Bench.fill(log, bytes, Bench.GIB);
                }
                bench.results.add(workload, contender.title, Bench.megabytesPerSecond(Bench.GIB, start));
            }
        });
    }

    private static void inSteps(Log log, int recordBytes, long bytes) throws Exception {
        for (long done = 0; done < bytes; done += STEP_BYTES) {
            Bench.fill(log, recordBytes, STEP_BYTES);
            log.trim();
        }
    }
}
