package io.forelog.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.forelog.Forelog;
import io.forelog.servers.S3Server;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogView;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * A compressed, encrypted shared log with consumers, purges and an archive on MinIO, amid outages. In the first half its writer is killed again and again, and now and then
 * loses its disk too, or a standby takes over. In the second it lives on beside a standby, to show what it uses. {@code -Dforelog.soak=20} gives the minutes.
 */
@Tag("heavy")
@EnabledOnOs(OS.LINUX)
@Timeout(value = 3, unit = TimeUnit.HOURS)
class SharedSoakIT {
    private static final Duration HALF = Duration.ofSeconds(30 * Long.getLong("forelog.soak", 1));
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final List<Relay.Fate> OUTAGES =
            List.of(Relay.Break.CUT, Relay.Break.CUT_REPLY, Relay.Break.STALL, new Relay.Refuse(503, "SlowDown", ""));

    /** In the writer's order, each with how much it may grow: the index grows with the stream that never trims. */
    private record Use(String name, long slack) {}

    private static final List<Use> USES = List.of(
            new Use("heap KiB", 2048),
            new Use("direct KiB", 4096),
            new Use("resident KiB", 16_384),
            new Use("threads", 4),
            new Use("descriptors", 8));

    @TempDir
    Path directory;

    private final Random random = new Random(Long.getLong("forelog.seed", 1));
    private final Map<String, Integer> counts = new ConcurrentSkipListMap<>();
    private Relay relay;
    private String archive;
    private Path disk;
    private Life owner;
    private final List<Life> lives = new ArrayList<>();

    // What was promised, for each thread. Only one life at a time writes them.
    private final long[] durable = new long[SoakWriter.THREADS];
    private long[] archived = new long[SoakWriter.THREADS];

    /** One process, and what it has said. */
    private final class Life implements AutoCloseable {
        final Process process;
        final List<long[]> uses = new CopyOnWriteArrayList<>();
        final Semaphore confirmations = new Semaphore(0);
        final FutureTask<Void> listening = new FutureTask<>(this::listen);

        Life(Path place, boolean standsBy) throws IOException {
            process = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-Xms96m",
                            "-Xmx96m",
                            "-XX:+AlwaysPreTouch",
                            "-XX:+UseSerialGC",
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            System.getProperty("java.class.path"),
                            SoakWriter.class.getName(),
                            place.toString(),
                            archive,
                            Boolean.toString(standsBy))
                    .redirectError(ProcessBuilder.Redirect.appendTo(
                            directory.resolve("errors").toFile()))
                    .start();
            lives.add(this);
            new Thread(listening).start();
        }

        /** A line is one write to a pipe, so a kill cuts none. */
        private Void listen() throws IOException {
            try (BufferedReader lines = process.inputReader(UTF_8)) {
                for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                    long[] numbers = Stream.of(line.split(" ", -1))
                            .skip(1)
                            .mapToLong(Long::parseLong)
                            .toArray();
                    if (line.startsWith("started")) {
                        requireAtLeast(numbers, durable);
                    } else if (line.startsWith("durable")) {
                        durable[(int) numbers[0]] = numbers[1];
                    } else if (line.startsWith("archived")) {
                        archived = numbers;
                        confirmations.release();
                    } else if (line.startsWith("purged")) {
                        count("purges");
                    } else {
                        uses.add(numbers);
                    }
                }
            }
            return null;
        }

        void awaitConfirmation() throws Exception {
            confirmations.drainPermits();
            long start = System.nanoTime();
            while (!confirmations.tryAcquire(100, TimeUnit.MILLISECONDS) && !listening.isDone()) {
                assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(PATIENCE);
            }
            requireAlive();
        }

        void requireAlive() throws Exception {
            if (listening.isDone()) {
                listening.get();
                fail("the writer has ended: " + Files.readString(directory.resolve("errors")));
            }
        }

        @Override
        public void close() {
            process.toHandle().destroyForcibly();
            process.onExit().join();
        }

        void kill() throws Exception {
            requireAlive();
            close();
            listening.get();
            count("kills");
        }
    }

    private static void requireAtLeast(long[] found, long[] promised) {
        for (int thread = 0; thread < promised.length; thread++) {
            assertThat(found[thread]).as("the steps of thread %d", thread).isGreaterThanOrEqualTo(promised[thread]);
        }
    }

    private void count(String event) {
        counts.merge(event, 1, Integer::sum);
    }

    private void sleepUpTo(Duration longest) throws InterruptedException {
        Thread.sleep(random.nextLong(longest.toMillis()));
    }

    private void startOutage() {
        Relay.Fate fate = OUTAGES.get(random.nextInt(OUTAGES.size()));
        relay.rule = request -> fate;
        count("outages");
    }

    private void loseDisk() throws IOException {
        try (Stream<Path> files = Files.exists(disk) ? Files.walk(disk) : Stream.empty()) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
        System.arraycopy(archived, 0, durable, 0, durable.length);
        count("restores");
    }

    @AfterEach
    void endAll() {
        lives.forEach(Life::close);
    }

    @Test
    void nothingThatWasPromisedIsLostAndNothingGrows() throws Exception {
        try (Relay opened = new Relay(Servers.s3("minio").endpoint())) {
            relay = opened;
            disk = directory.resolve("one");
            archive = "s3://" + S3Server.BUCKET + "/" + UUID.randomUUID() + "?timeout=5s&endpoint=" + relay.endpoint();
            owner = new Life(disk, false);
            for (long start = System.nanoTime(); System.nanoTime() - start < HALF.toNanos(); ) {
                liveBriefly();
            }
            List<long[]> uses = liveLong();
            try (SharedLogView view = SharedLog.openView(disk, SoakWriter.options(archive))) {
                requireAtLeast(SoakWriter.check(view), durable);
            }
            long steps = LongStream.of(durable).sum();
            loseDisk();
            try (SharedLog heir = SharedLog.open(disk, SoakWriter.options(archive))) {
                assertThat(heir.lossMarked()).isTrue();
                requireAtLeast(SoakWriter.check(heir), archived);
            }
            assertThat(SharedLog.verify(disk.toString(), SoakWriter.options(archive))
                            .damage())
                    .isEmpty();
            assertThat(archived).doesNotContain(0);
            assertThat(counts).containsKey("purges");
            System.out.println(steps + " sets of changes, " + counts);
            requireFlat(uses);
            Forelog.delete(archive);
        }
    }

    private void liveBriefly() throws Exception {
        Life standby = null;
        if (random.nextInt(4) == 0) {
            sleepUpTo(Duration.ofSeconds(3)); // So that some kills fall into a recovery or a restore.
        } else {
            owner.awaitConfirmation();
            standby = random.nextInt(6) == 0 ? newStandby() : null;
            sleepUpTo(Duration.ofSeconds(6));
            if (random.nextBoolean()) {
                startOutage();
                sleepUpTo(Duration.ofSeconds(8));
            }
        }
        owner.kill();
        if (standby != null) {
            failOverTo(standby);
            return;
        }
        relay.rule = request -> Relay.PASS;
        if (random.nextInt(6) == 0) {
            loseDisk();
        }
        owner = new Life(disk, false);
    }

    private Life newStandby() throws IOException {
        return new Life(spareDisk(), true);
    }

    private Path spareDisk() {
        return directory.resolve(disk.endsWith("one") ? "other" : "one");
    }

    private void failOverTo(Life standby) throws Exception {
        loseDisk();
        disk = spareDisk();
        relay.rule = request -> Relay.PASS;
        owner = standby;
        owner.awaitConfirmation();
        count("takeovers");
    }

    private List<long[]> liveLong() throws Exception {
        owner.awaitConfirmation();
        Life standby = newStandby();
        for (long start = System.nanoTime(); System.nanoTime() - start < HALF.toNanos(); ) {
            sleepUpTo(HALF.dividedBy(10));
            startOutage();
            sleepUpTo(HALF.dividedBy(20));
            relay.rule = request -> Relay.PASS;
            owner.awaitConfirmation();
        }
        owner.kill();
        List<long[]> uses = owner.uses;
        failOverTo(standby);
        owner.kill();
        return uses;
    }

    /** Compares the medians of the second and the last quarter. A run of a few minutes is all warming up, so there it only prints them. */
    private static void requireFlat(List<long[]> samples) {
        SoftAssertions.assertSoftly(softly -> {
            for (int use = 0; use < USES.size(); use++) {
                long[] quarters = medians(samples, use);
                System.out.println(USES.get(use).name + ", by quarters: " + Arrays.toString(quarters));
                if (HALF.toMinutes() >= 5) {
                    softly.assertThat(quarters[3] - quarters[1])
                            .as(USES.get(use).name)
                            .isLessThanOrEqualTo(USES.get(use).slack);
                }
            }
        });
    }

    private static long[] medians(List<long[]> samples, int use) {
        int length = samples.size() / 4;
        return IntStream.range(0, 4)
                .mapToLong(quarter -> samples.subList(quarter * length, (quarter + 1) * length).stream()
                        .mapToLong(sample -> sample[use])
                        .sorted()
                        .toArray()[length / 2])
                .toArray();
    }
}
