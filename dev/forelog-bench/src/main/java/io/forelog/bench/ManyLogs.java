package io.forelog.bench;

import io.forelog.Forelog;
import io.forelog.bench.Results.Workload;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** What 200 logs cost: while each has one append in flight, and when they are idle. */
final class ManyLogs {
    static final Workload THREADS = new Workload("200 open logs, threads", "count");
    static final String PEAK = "peak while all write";

    private static final Workload RATE = new Workload("200 open logs, durable appends", "records/s");
    private static final Workload HEAP = new Workload("200 open logs, heap", "KiB a log");
    private static final Workload CPU = new Workload("200 open logs, CPU of their threads", "ms/s");
    private static final byte[] VALUE = Bench.value(256);

    private ManyLogs() {}

    static void run(Bench bench) throws Exception {
        long heap = usedHeap();
        List<Forelog> logs = new ArrayList<>();
        try {
            for (int i = 0; i < 200; i++) {
                logs.add(Forelog.open(bench.directory(i)));
            }
            turn(logs, Appends.TURN_NANOS, new Results());
            for (int round = 0; round < 2 * bench.rounds - 1; round++) {
                turn(logs, Appends.turnNanos(bench), bench.results);
            }
            if (!bench.quick) {
                Thread.sleep(4000);
                long cpu = ownCpuNanos();
                Thread.sleep(1000);
                bench.results.add(CPU, "idle", (ownCpuNanos() - cpu) / 1e6);
                bench.results.add(THREADS, "idle", ownThreads().size());
                bench.results.add(HEAP, "idle", (usedHeap() - heap) / 1024.0 / logs.size());
            }
        } finally {
            for (Forelog log : logs) {
                log.close();
            }
        }
    }

    private static void turn(List<Forelog> logs, long turnNanos, Results results) {
        long appends = 0;
        int peak = 0;
        long start = System.nanoTime();
        while (System.nanoTime() - start < turnNanos) {
            CompletableFuture<?> all = CompletableFuture.allOf(
                    logs.stream().map(log -> log.appendAsync(VALUE)).toArray(CompletableFuture<?>[]::new));
            peak = Math.max(peak, ownThreads().size());
            all.join();
            appends += logs.size();
        }
        results.add(RATE, "all writing", appends * 1e9 / (System.nanoTime() - start));
        results.add(THREADS, PEAK, Math.max(peak, ownThreads().size()));
    }

    /** Asks for no stacks, so it stops no thread. */
    private static List<ThreadInfo> ownThreads() {
        long[] ids = ManagementFactory.getThreadMXBean().getAllThreadIds();
        return Stream.of(ManagementFactory.getThreadMXBean().getThreadInfo(ids))
                .filter(thread -> thread != null && thread.getThreadName().startsWith("forelog-"))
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
}
