package io.forelog.bench;

import static java.util.Objects.requireNonNull;

import io.forelog.Forelog;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.bench.Results.Workload;
import io.forelog.storage.Storage;
import io.forelog.storage.directory.DirectoryStorage;
import io.forelog.testkit.Place;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** Reads every record of a log of 256-byte records. */
final class Replay {
    static final Workload WARM = new Workload("replay, warm", "MB/s");
    static final Workload COLD = new Workload("replay, cold cache", "MB/s");
    static final Workload DELAYED = new Workload("replay, 20 ms a request", "MB/s");
    static final String ALONE = "Forelog without read-ahead";

    private Replay() {}

    static void run(Bench bench) throws Exception {
        List<Contender> entering = bench.entering(WARM, any -> true, Contender.KAFKA::equals);
        Map<Contender, Log> logs = new EnumMap<>(Contender.class);
        try {
            for (Contender contender : entering) {
                Log log = contender.open(bench.directory(contender), true);
                logs.put(contender, log);
                Bench.fill(log, 256, Bench.GIB);
                // Until the compiler has caught up, which takes longest for whoever is quickest.
                for (long start = System.nanoTime(); System.nanoTime() - start < 4_000_000_000L; ) {
                    log.replay();
                }
            }
            bench.settle();
            Bench.inTurns(2 * bench.rounds - 1, entering, contender -> {
                warm(bench.directory(contender));
                bench.results.add(WARM, contender.title, timed(Bench.GIB, requireNonNull(logs.get(contender))::replay));
            });
        } finally {
            for (Log log : logs.values()) {
                log.close();
            }
        }
    }

    static void readAhead(Bench bench) throws Exception {
        withAndWithoutReadAhead(bench, COLD, Bench.GIB, 0);
        withAndWithoutReadAhead(bench, DELAYED, 48 << 20, 20);
    }

    static double timed(long bytes, Callable<Long> replay) throws Exception {
        long start = System.nanoTime();
        long sum = replay.call();
        double rate = Bench.megabytesPerSecond(bytes, start);
        if (sum != bytes / 256 * 257) {
            throw new IllegalStateException("the replay did not see every record: its sum is " + sum);
        }
        return rate;
    }

    private static void withAndWithoutReadAhead(Bench bench, Workload workload, long bytes, int delayMillis)
            throws Exception {
        Path directory = bench.directory(delayMillis);
        try (Log log = new ForelogLog(Forelog.open(directory, Options.defaults().withSegmentSize(bytes / 16)))) {
            Bench.fill(log, 256, bytes);
        }
        Place place = () -> delayed(new DirectoryStorage(directory), delayMillis);
        bench.results.series(workload, Contender.FORELOG.title);
        for (int warmUp = 0; delayMillis == 0 && warmUp < 12; warmUp++) {
            try (LogView view = Forelog.openView(
                    Place.LOCATION, place.in(Options.defaults().withReadAhead(warmUp % 2 * (8L << 20))))) {
                ForelogLog.replay(view);
            }
        }
        Bench.inTurns(
                delayMillis == 0 ? 3 * bench.rounds : bench.rounds, List.of(Contender.FORELOG.title, ALONE), name -> {
                    Options options = name.equals(ALONE) ? Options.defaults().withReadAhead(0) : Options.defaults();
                    try (LogView view = Forelog.openView(Place.LOCATION, place.in(options))) {
                        if (delayMillis == 0) {
                            evict(directory);
                        }
                        bench.results.add(workload, name, timed(bytes, () -> ForelogLog.replay(view)));
                    }
                });
    }

    /** Some machines drop cached pages that have not been used for a few seconds. */
    static void warm(Path directory) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(1 << 20);
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                try (FileChannel channel = FileChannel.open(file)) {
                    for (long at = 0; at < channel.size(); at += buffer.capacity()) {
                        channel.read(buffer.clear(), at);
                    }
                }
            }
        }
    }

    private static void evict(Path directory) throws IOException, InterruptedException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, "*.segment")) {
            for (Path file : files) {
                new ProcessBuilder("dd", "if=" + file, "iflag=nocache", "count=0", "status=none")
                        .inheritIO()
                        .start()
                        .waitFor();
            }
        }
    }

    private static Storage delayed(Storage storage, int millis) {
        return millis == 0
                ? storage
                : (Storage) Proxy.newProxyInstance(
                        Storage.class.getClassLoader(), new Class<?>[] {Storage.class}, (proxy, method, arguments) -> {
                            if (method.getName().equals("read")
                                    || method.getName().equals("load")) {
                                Thread.sleep(millis);
                            }
                            try {
                                return method.invoke(storage, arguments);
                            } catch (InvocationTargetException e) {
                                throw requireNonNull(e.getCause());
                            }
                        });
    }
}
