package io.forelog.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Forelog;
import io.forelog.LogReader;
import io.forelog.Options;
import io.forelog.WritableLog;
import io.forelog.streams.SharedLog;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** 10,000 virtual threads append, read and wait, on a plain and a shared log. {@code -Dforelog.seconds=600} makes it a soak. */
class VirtualThreadsIT {
    private static final int THREADS = 10_000;
    private static final int STREAMS = 1000;
    private static final int SAMPLES = 10;

    private static volatile boolean ending;

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void noThreadIsPinnedAndMemoryStaysFlat(@TempDir Path directory) throws Exception {
        VirtualJvm.run(
                VirtualThreadsIT.class, "-Xmx512m", directory.toString(), System.getProperty("forelog.seconds", "5"));
    }

    public static void main(String[] arguments) throws Exception {
        long seconds = Long.parseLong(arguments[1]);
        Options options = Options.defaults().withSegmentSize(16 << 20).withRetentionAge(Duration.ofMinutes(2));
        Map<String, Integer> pinned = new ConcurrentHashMap<>();
        List<Long> mebibytes = new ArrayList<>();
        long calls = 0;
        ExecutorService pool = VirtualJvm.newPool();
        try (Forelog plain = Forelog.open(Path.of(arguments[0], "plain"), options);
                SharedLog shared = SharedLog.open(Path.of(arguments[0], "shared"), options);
                RecordingStream recording = new RecordingStream()) {
            recording.enable("jdk.VirtualThreadPinned").withoutThreshold().withStackTrace();
            recording.onEvent("jdk.VirtualThreadPinned", event -> pinned.merge(siteOf(event), 1, Integer::sum));
            List<Future<Long>> threads = new ArrayList<>();
            for (int i = 0; i < THREADS; i++) {
                WritableLog log = i % 2 == 0 ? plain : shared.stream("stream-" + i / 2 % STREAMS);
                int role = i / 2 / STREAMS;
                threads.add(pool.submit(() -> work(log, role)));
            }
            while (mebibytes.size() < SAMPLES) {
                Thread.sleep(seconds * 1000 / SAMPLES);
                if (mebibytes.isEmpty()) {
                    recording.startAsync(); // By now most classes are loaded.
                }
                System.gc();
                mebibytes.add(
                        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20);
            }
            ending = true;
            for (Future<Long> thread : threads) {
                long own = thread.get(1, TimeUnit.MINUTES);
                assertThat(own).isPositive();
                calls += own;
            }
            RecordingStream.class.getMethod("stop").invoke(recording); // Returns when all events are in.
        }
        System.out.println(calls + " calls; MiB of heap in use: " + mebibytes + "; pinned: " + pinned);
        // The JVM pins those who wait while a class is first loaded, and no more can wait than there are carriers.
        assertThat(pinned.values())
                .allMatch(times -> times <= Runtime.getRuntime().availableProcessors(), pinned.toString());
        assertThat(mebibytes.get(SAMPLES - 1)).isLessThan(mebibytes.get(SAMPLES / 2) + 32);
    }

    private static String siteOf(RecordedEvent event) {
        return event.getStackTrace().getFrames().stream()
                .map(frame -> frame.getMethod().getType().getName() + ":" + frame.getLineNumber())
                .filter(frame -> !frame.startsWith("java.") && !frame.startsWith("jdk."))
                .findFirst()
                .orElse("the JDK");
    }

    /** Returns how many calls it has made. */
    private static long work(WritableLog log, int role) throws Exception {
        long calls = 0;
        do {
            long token = ThreadLocalRandom.current().nextLong();
            byte[] value = ByteBuffer.allocate(100).putLong(token).array();
            switch (role) {
                case 0, 1 -> {
                    long sequence = role == 0
                            ? log.append(value)
                            : log.appendAsync(value).join();
                    assertThat(log.read(sequence).value()).isEqualTo(value);
                }
                case 2 -> assertThat(log.append(value)).isLessThan(log.nextSequence());
                case 3 -> {
                    long next = log.nextSequence();
                    try (LogReader reader = log.reader(next)) {
                        if (reader.next(Duration.ofSeconds(1))) {
                            assertThat(reader.sequence()).isEqualTo(next);
                        }
                    }
                }
                default -> {
                    long next = log.nextSequence();
                    log.write(value);
                    assertThat(log.whenPast(next).join()).isGreaterThan(next);
                }
            }
            calls++;
        } while (!ending);
        return calls;
    }
}
