package io.forelog.bench;

import io.forelog.Forelog;
import io.forelog.LogReader;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.bench.Results.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The CPU time of a whole JVM whose logs are idle, and how soon an idle view then delivers a record. */
final class Idle {
    static final Workload CPU = new Workload("idle", "% of a core");
    static final Workload DELIVERY = new Workload("from an append to the reader of an idle view", "mean ms");

    private static final byte[] VALUE = new byte[256];

    /** Those with one reader and one cursor show whether the cost grows with their number. */
    enum Scene {
        LOGS("50 followed logs", 50, 1, 0),
        READER("1 reader of one view", 1, 1, 0),
        READERS("100 readers of one view", 1, 100, 0),
        CURSOR("retention held by 1 cursor", 1, 0, 1),
        CURSORS("retention held by 1,000 cursors", 1, 0, 1000);

        final String title;
        final int logs;
        final int readers;
        final int cursors;

        Scene(String title, int logs, int readers, int cursors) {
            this.title = title;
            this.logs = logs;
            this.readers = readers;
            this.cursors = cursors;
        }
    }

    /** An owner, and the times at which the readers of its view get their next record. */
    private record Followed(Forelog log, List<Future<Long>> deliveries) {}

    private Idle() {}

    /** The JVMs run side by side, since each counts only its own time. */
    static void run(Bench bench) throws Exception {
        int settleMillis = bench.quick ? 4000 : 15_000;
        ExecutorService pool = Executors.newCachedThreadPool();
        try {
            Map<Scene, Future<String>> lines = new EnumMap<>(Scene.class);
            for (Scene scene : Scene.values()) {
                Object[] arguments = {scene, bench.directory(scene), settleMillis, bench.rounds};
                lines.put(scene, pool.submit(() -> Child.firstLineOf(List.of(), Idle.class, arguments)));
            }
            for (Map.Entry<Scene, Future<String>> line : lines.entrySet()) {
                Scene scene = line.getKey();
                double[] figures = Stream.of(line.getValue().get().split(" ", -1))
                        .mapToDouble(Double::parseDouble)
                        .toArray();
                for (int round = 0; round < bench.rounds; round++) {
                    bench.results.add(CPU, scene.title, figures[round]);
                }
                if (scene == Scene.LOGS) {
                    addDeliveries(bench.results, Arrays.copyOfRange(figures, bench.rounds, figures.length));
                }
            }
        } finally {
            pool.shutdown();
        }
    }

    /** Ten logs make a round. */
    private static void addDeliveries(Results results, double[] nanos) {
        for (int from = 0; from < nanos.length; from += 10) {
            results.add(
                    DELIVERY,
                    Contender.FORELOG.title,
                    Arrays.stream(nanos, from, from + 10).sum() / 10 / 1e6);
        }
        Arrays.stream(nanos)
                .forEach(one ->
                        results.series(DELIVERY, Contender.FORELOG.title).nanos.recordValue((long) one));
    }

    /** Prints the share of a core in each round, and then the nanoseconds that each reader took to get a record. */
    public static void main(String[] arguments) throws Exception {
        Scene scene = Scene.valueOf(arguments[0]);
        ExecutorService pool = Executors.newCachedThreadPool();
        List<Followed> logs = new ArrayList<>();
        List<String> figures = new ArrayList<>();
        try {
            for (int i = 0; i < scene.logs; i++) {
                logs.add(open(scene, Path.of(arguments[1] + i), pool));
            }
            Thread.sleep(Long.parseLong(arguments[2]));
            cpuNanos(); // Loads its classes.
            for (int round = Integer.parseInt(arguments[3]); round > 0; round--) {
                long cpu = cpuNanos();
                long start = System.nanoTime();
                Thread.sleep(2000);
                figures.add(Double.toString(100.0 * (cpuNanos() - cpu) / (System.nanoTime() - start)));
            }
            Random random = new Random();
            for (Followed followed : logs) {
                Thread.sleep(random.nextInt(20)); // Out of step with any polling.
                followed.log.append(VALUE);
                long returned = System.nanoTime();
                for (Future<Long> delivery : followed.deliveries) {
                    figures.add(Long.toString(Math.max(0, delivery.get(30, TimeUnit.SECONDS) - returned)));
                }
            }
        } finally {
            pool.shutdownNow();
        }
        System.out.println(String.join(" ", figures));
    }

    private static Followed open(Scene scene, Path place, ExecutorService pool) throws IOException {
        if (scene.cursors > 0) {
            return new Followed(held(place, scene.cursors), List.of());
        }
        Forelog log = Forelog.open(place);
        log.append(VALUE);
        LogView view = Forelog.openView(place);
        Callable<Long> follow = () -> {
            try (LogReader reader = view.reader(1)) {
                if (!reader.next(Duration.ofHours(1))) {
                    throw new IllegalStateException("no record came");
                }
                return System.nanoTime();
            }
        };
        return new Followed(
                log,
                Stream.generate(() -> pool.submit(follow)).limit(scene.readers).toList());
    }

    /** A log far beyond its retention, with all cursors at its start. */
    private static Forelog held(Path place, int cursors) throws IOException {
        Forelog log =
                Forelog.open(place, Options.defaults().withSegmentSize(64 << 10).withRetentionRecords(100));
        for (int i = 0; i < cursors; i++) {
            log.saveCursor("consumer-" + i, 0);
        }
        for (int i = 0; i < 1000; i++) {
            log.append(VALUE);
        }
        return log;
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }
}
