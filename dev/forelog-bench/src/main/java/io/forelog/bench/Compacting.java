package io.forelog.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.Forelog;
import io.forelog.LogBatch;
import io.forelog.bench.Results.Workload;
import java.io.IOException;
import java.util.List;
import java.util.Scanner;

/** Compacts a log that has each of its keys twice, with values of 100 bytes, in a heap of 256 MiB. */
final class Compacting {
    private static final Workload SPEED = new Workload("compaction in a 256 MiB heap", "records/s");
    private static final Workload MEMORY = new Workload("compaction in a 256 MiB heap, peak resident memory", "MiB");

    private Compacting() {}

    static void run(Bench bench) throws Exception {
        for (int millions : List.of(1, 10)) {
            Scanner figures = new Scanner(
                    Child.firstLineOf(List.of("-Xmx256m"), Compacting.class, bench.directory(millions), millions));
            bench.results.add(SPEED, millions + " million keys", (double) figures.nextLong());
            bench.results.add(MEMORY, millions + " million keys", figures.nextLong() / 1024.0);
        }
    }

    public static void main(String[] arguments) throws IOException {
        long keys = Long.parseLong(arguments[1]) * 1_000_000;
        byte[] value = Bench.value(100);
        LogBatch batch = new LogBatch();
        try (Forelog log = Forelog.open(arguments[0])) {
            for (long i = 0; i < 2 * keys; i++) {
                log.write(batch.clear().add(("key-" + i * 7919 % keys).getBytes(UTF_8), value));
            }
            log.sync();
            long start = System.nanoTime();
            if (log.compact() != keys) {
                throw new IllegalStateException("the compaction did not remove one record for each key");
            }
            System.out.println((long) (2e9 * keys / (System.nanoTime() - start)) + " " + Scale.peakResidentKib());
        }
    }
}
