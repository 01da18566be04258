package io.forelog.bench;

import static java.util.Objects.requireNonNull;

import io.forelog.Compression;
import io.forelog.Forelog;
import io.forelog.KeyRing;
import io.forelog.Options;
import io.forelog.bench.Results.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.crypto.spec.SecretKeySpec;

/** Compression and encryption: beside Kafka with the same codec, and beside Forelog without either. */
final class Packed {
    static final Workload WRITE = new Workload("write JSON", "MB/s");
    static final Workload REPLAY = new Workload("replay JSON", "MB/s");
    static final Workload SHRINKAGE = new Workload("shrinkage of JSON", "times");
    static final Workload NOISE = new Workload("write random bytes", "MB/s");
    static final Workload APPEND = new Workload("append JSON, 1 thread", "records/s");
    static final Workload FIRST_WRITE = new Workload("write the first 100 MB in a new JVM", "MB/s");
    static final Workload FIRST_REPLAY = new Workload("replay the first 100 MB in a new JVM", "MB/s");

    static final List<Compression> CODECS = List.of(Compression.DEFLATE, Compression.LZ4, Compression.ZSTD);
    static final List<Compression> BESIDE_KAFKA = List.of(Compression.LZ4, Compression.ZSTD);
    static final String PLAIN = title(Compression.NONE, false);

    private static final long FIRST_BYTES = 100_000_000;
    private static final long APPEND_TURN_NANOS = 20_000_000;

    private record Player(Compression codec, boolean encrypted, boolean kafka) {
        String title() {
            return kafka ? kafkaTitle(codec) : Packed.title(codec, encrypted);
        }

        Log open(Path directory) throws Exception {
            if (kafka) {
                return new KafkaLog(
                        Files.createDirectories(directory),
                        codec == Compression.LZ4
                                ? org.apache.kafka.common.compress.Compression.lz4()
                                        .build()
                                : org.apache.kafka.common.compress.Compression.zstd()
                                        .level(1)
                                        .build());
            }
            Options options = Options.defaults().withCompression(codec);
            return new ForelogLog(Forelog.open(
                    directory,
                    encrypted
                            ? options.withEncryption(KeyRing.of(1, new SecretKeySpec(Bench.value(32), "AES")))
                            : options));
        }
    }

    private final Bench bench;
    private final JsonLines events = JsonLines.events();

    private Packed(Bench bench) {
        this.bench = bench;
    }

    static String title(Compression codec, boolean encrypted) {
        String name = codec.name().toLowerCase(Locale.ROOT);
        return codec == Compression.NONE ? (encrypted ? "encrypted" : "plain") : name + (encrypted ? " encrypted" : "");
    }

    static String kafkaTitle(Compression codec) {
        return "Kafka with " + title(codec, false);
    }

    static void run(Bench bench) throws Exception {
        Player plain = new Player(Compression.NONE, false, false);
        Player encrypted = new Player(Compression.NONE, true, false);
        List<Player> compressed = new ArrayList<>(List.of(plain));
        List<Player> appending = new ArrayList<>(List.of(plain, encrypted));
        for (Compression codec : CODECS) {
            compressed.add(new Player(codec, false, false));
            appending.add(new Player(codec, true, false));
        }
        List<Player> all = new ArrayList<>(compressed);
        all.addAll(List.of(encrypted, new Player(Compression.ZSTD, true, false)));
        BESIDE_KAFKA.forEach(codec -> all.add(new Player(codec, false, true)));

        Packed packed = new Packed(bench);
        packed.write(WRITE, packed.events, all);
        packed.replay(all);
        packed.write(NOISE, JsonLines.noise(), compressed);
        packed.append(appending);
        packed.firstBytes(List.of(plain, encrypted));
    }

    private void write(Workload workload, JsonLines lines, List<Player> players) throws Exception {
        for (Player player : players) {
            bench.results.series(workload, player.title());
            bench.clean();
            try (Log log = player.open(bench.directory("log"))) {
                inSteps(lines, log, 2);
            }
        }
        Bench.inTurns(2 * bench.rounds - 1, players, player -> {
            bench.clean();
            try (Log log = player.open(bench.directory("log"))) {
                inSteps(lines, log, 3);
                long start = System.nanoTime();
                inSteps(lines, log, 8);
                bench.results.add(workload, player.title(), Bench.megabytesPerSecond(Bench.GIB, start));
            }
        });
    }

    /** In steady state. In a new log, what fresh pages for the cache cost would hide the difference that is sought. */
    private static void inSteps(JsonLines lines, Log log, int steps) throws Exception {
        for (int step = 0; step < steps; step++) {
            lines.write(log, Bench.GIB / 8);
            log.trim();
        }
    }

    private void replay(List<Player> players) throws Exception {
        withLogs(players, logs -> {
            for (Player player : players) {
                Log log = requireNonNull(logs.get(player));
                events.write(log, Bench.GIB);
                long bytes = log instanceof KafkaLog kafka
                        ? kafka.bytes()
                        : ((ForelogLog) log).log.stats().bytes();
                bench.results.add(SHRINKAGE, player.title(), (double) Bench.GIB / bytes);
                bench.results.series(REPLAY, player.title());
                for (long start = System.nanoTime(); System.nanoTime() - start < 2_000_000_000L; ) {
                    log.replay();
                }
            }
            bench.settle();
            Bench.inTurns(2 * bench.rounds - 1, players, player -> {
                Replay.warm(bench.directory(player.title()));
                bench.results.add(
                        REPLAY, player.title(), JsonLines.replay(requireNonNull(logs.get(player)), Bench.GIB));
            });
        });
    }

    /** The turns are very short, since the disk's speed drifts by more than the difference that is sought. */
    private void append(List<Player> players) throws Exception {
        withLogs(players, logs -> {
            players.forEach(player -> bench.results.series(APPEND, player.title()));
            // The first two warm up.
            for (int round = -2; round < 2 * bench.rounds - 1; round++) {
                Map<Player, org.HdrHistogram.Histogram> nanos = new HashMap<>();
                Bench.inTurns(75, players, player -> {
                    Log log = requireNonNull(logs.get(player));
                    org.HdrHistogram.Histogram times =
                            nanos.computeIfAbsent(player, any -> new org.HdrHistogram.Histogram(3));
                    for (long start = System.nanoTime(), now = start; now - start < APPEND_TURN_NANOS; ) {
                        long before = now;
                        log.append(events.next());
                        now = System.nanoTime();
                        times.recordValue(now - before);
                    }
                });
                if (round >= 0) {
                    nanos.forEach((player, times) -> {
                        bench.results.add(APPEND, player.title(), 1e9 / times.getMean());
                        bench.results.series(APPEND, player.title()).nanos.add(times);
                    });
                }
            }
        });
    }

    private void withLogs(List<Player> players, Bench.Turn<Map<Player, Log>> use) throws Exception {
        bench.clean();
        Map<Player, Log> logs = new HashMap<>();
        try {
            for (Player player : players) {
                logs.put(player, player.open(bench.directory(player.title())));
            }
            use.take(logs);
        } finally {
            for (Log log : logs.values()) {
                log.close();
            }
        }
    }

    private void firstBytes(List<Player> players) throws Exception {
        Bench.inTurns(2 * bench.rounds - 1, players, player -> {
            bench.clean();
            for (Workload workload : List.of(FIRST_WRITE, FIRST_REPLAY)) {
                String rate = Child.firstLineOf(List.of(), Packed.class, bench.directory("log"), player.encrypted);
                bench.results.add(workload, player.title(), Double.parseDouble(rate));
            }
        });
    }

    /** Writes a log that is empty, and replays any other. */
    public static void main(String[] arguments) throws Exception {
        JsonLines events = JsonLines.events();
        Player player = new Player(Compression.NONE, Boolean.parseBoolean(arguments[1]), false);
        double rate;
        try (ForelogLog log = (ForelogLog) player.open(Path.of(arguments[0]))) {
            rate = log.log.nextSequence() == 0 ? events.write(log, FIRST_BYTES) : JsonLines.replay(log, FIRST_BYTES);
        }
        System.out.println(rate);
    }
}
