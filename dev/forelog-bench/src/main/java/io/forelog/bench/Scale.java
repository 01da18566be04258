package io.forelog.bench;

import io.forelog.Forelog;
import io.forelog.bench.Results.Workload;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Shows that what Forelog costs does not grow with the size of a log, or much with the number of logs. */
final class Scale {
    static final Workload REOPEN = new Workload("reopen after kill, 10 GiB", "ms");
    static final Workload READ = new Workload("read at random, 10 GiB", "µs");

    private static final Workload MEMORY =
            new Workload("peak resident memory, write and replay in a 64 MiB heap", "MiB");
    private static final Workload THREADS = new Workload("200 open logs, threads", "count");
    private static final Workload HEAP = new Workload("200 open logs, heap", "KiB a log");
    private static final Workload CPU = new Workload("200 open logs, CPU of their threads", "ms/s");

    private Scale() {}

    static void run(Bench bench) throws Exception {
        List<String> sizes = List.of("1 GiB", "10 GiB");
        for (String size : sizes) {
            List<String> small = List.of("-Xmx64m", "-XX:MaxDirectMemorySize=64m");
            String peak = Reopen.firstLineOf(small, Scale.class, bench.directory(size), size.replace(" GiB", ""));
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
        bench.clean();
        manyLogs(bench);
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

    private static void manyLogs(Bench bench) throws Exception {
        long heap = usedHeap();
        List<Forelog> logs = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            logs.add(Forelog.open(bench.directory(i)));
        }
        for (int round = 0; round < 50; round++) {
            CompletableFuture.allOf(logs.stream()
                            .map(log -> log.appendAsync(new byte[256]))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        }
        bench.results.add(THREADS, "all writing", ownThreads().size());
        Thread.sleep(4000);
        long cpu = ownCpuNanos();
        Thread.sleep(1000);
        bench.results.add(CPU, "idle", (ownCpuNanos() - cpu) / 1e6);
        bench.results.add(THREADS, "idle", ownThreads().size());
        bench.results.add(HEAP, "idle", (usedHeap() - heap) / 1024.0 / logs.size());
        for (Forelog log : logs) {
            log.close();
        }
    }

    private static List<ThreadInfo> ownThreads() {
        return Stream.of(ManagementFactory.getThreadMXBean().dumpAllThreads(false, false, 0))
                .filter(thread -> thread.getThreadName().startsWith("forelog-"))
                .toList();
    }

    private static long ownCpuNanos() {
        return ownThreads().stream()
                .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getThreadId()))
                .sum();
    }

    private static long usedHeap() {
        for (int i = 0; i < 3; i++) {
            ManagementFactory.getMemoryMXBean().gc();
        }
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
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
