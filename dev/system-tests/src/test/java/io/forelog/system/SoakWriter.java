package io.forelog.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Archive;
import io.forelog.Compression;
import io.forelog.KeyRing;
import io.forelog.LogException;
import io.forelog.LogReader;
import io.forelog.LogState;
import io.forelog.Options;
import io.forelog.servers.S3Server;
import io.forelog.streams.Changes;
import io.forelog.streams.LogStreamView;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogView;
import io.forelog.streams.SharedRecord;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.crypto.spec.SecretKeySpec;

/**
 * The process that {@link SharedSoakIT} kills. Each of its threads takes numbered steps, and the number of steps decides all that its
 * streams must hold. It says {@code started STEPS...} once it has checked them, {@code durable THREAD STEPS}, {@code archived STEPS...}, {@code purged}, and
 * each second {@code uses KIB_OF_HEAP KIB_DIRECT KIB_RESIDENT THREADS DESCRIPTORS}.
 */
final class SoakWriter {
    static final int THREADS = 4;

    private static final int STREAMS_EACH = 16;
    private static final int KEPT = 20;

    /** So many steps lie between the records of a stream that never trims, and whose old records are offloaded. */
    private static final int SLOW = 1000;

    /** So many lie between the records that a consumer takes from the thread's inbox. */
    private static final int INBOX = 10;

    private final SharedLog log;
    private final AtomicLongArray durable;

    private SoakWriter(SharedLog log) throws LogException {
        this.log = log;
        this.durable = new AtomicLongArray(check(log));
    }

    static Options options(String archive) {
        return Options.defaults()
                .withSegmentSize(1 << 20)
                .withLease(Duration.ofSeconds(6))
                .withCompression(Compression.ZSTD)
                .withEncryption(KeyRing.of(1, new SecretKeySpec(new byte[32], "AES")))
                .withArchive(Archive.at(archive).withRestore(true).withLocalBytes(8 << 20));
    }

    private static byte[] record(int thread, long step) {
        return (thread + " " + step + " "
                        + new SplittableRandom(step * THREADS + thread)
                                .ints(100, 0, 1000)
                                .mapToObj(Integer::toString)
                                .collect(Collectors.joining(",")))
                .getBytes(UTF_8);
    }

    private static Changes step(int thread, long step) {
        String stream = thread + "/" + step % STREAMS_EACH;
        long sequence = step / STREAMS_EACH;
        Changes changes = new Changes()
                .expectNext(stream, sequence)
                .add(stream, new byte[1])
                .truncateFrom(stream, sequence)
                .add(stream, record(thread, step))
                .trimBefore(stream, Math.max(0, sequence + 1 - KEPT))
                .put("slow " + thread, "steps", Long.toString(step + 1).getBytes(UTF_8));
        if (step % INBOX == 0) {
            changes.add("inbox " + thread, record(thread, step));
        }
        return step % SLOW == 0 ? changes.add("slow " + thread, record(thread, step)) : changes;
    }

    /** Reads all of a log that nobody changes, and returns how many steps each thread has taken. */
    static long[] check(SharedLogView log) throws LogException {
        long[] steps = new long[THREADS];
        for (int thread = 0; thread < THREADS; thread++) {
            byte[] saved = log.stream("slow " + thread).get("steps");
            steps[thread] = saved == null ? 0 : Long.parseLong(new String(saved, UTF_8));
            check(log.stream("slow " + thread), thread, 0, SLOW, steps[thread], Long.MAX_VALUE);
            LogStreamView inbox = log.stream("inbox " + thread);
            long waiting = inbox.nextSequence() - inbox.cursors().getOrDefault("worker", 0L);
            check(inbox, thread, 0, INBOX, steps[thread], waiting);
            assertThat(log.stream("results " + thread).nextSequence())
                    .as("each is handled once")
                    .isEqualTo(inbox.firstSequence());
            for (int stream = 0; stream < STREAMS_EACH; stream++) {
                check(log.stream(thread + "/" + stream), thread, stream, STREAMS_EACH, steps[thread], KEPT);
            }
        }
        return steps;
    }

    private static void check(LogStreamView stream, int thread, long firstStep, long stride, long steps, long kept)
            throws LogException {
        long next = (steps - firstStep + stride - 1) / stride;
        assertThat(stream.nextSequence()).as("%s", stream).isEqualTo(next);
        assertThat(stream.firstSequence()).as("%s", stream).isEqualTo(Math.max(0, next - kept));
        try (LogReader reader = stream.reader(stream.firstSequence())) {
            for (long sequence = stream.firstSequence(); sequence < next; sequence++) {
                assertThat(reader.next()).isTrue();
                assertThat(reader.value()).isEqualTo(ByteBuffer.wrap(record(thread, firstStep + sequence * stride)));
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        S3Server.useCredentials();
        Thread orphaned = new Thread(() -> {
            try {
                System.in.read();
            } catch (IOException e) {
                // The test has gone either way.
            }
            Runtime.getRuntime().halt(0);
        });
        orphaned.setDaemon(true);
        orphaned.start();
        SharedLog log = Boolean.parseBoolean(arguments[2])
                ? standBy(arguments[0], options(arguments[1]))
                : SharedLog.open(arguments[0], options(arguments[1]));
        SoakWriter writer = new SoakWriter(log);
        log.acceptLoss();
        System.out.println("started " + writer.steps());
        for (int each = 0; each < THREADS; each++) {
            int thread = each;
            repeat(2, () -> writer.takeStep(thread));
        }
        repeat(500, writer::awaitArchive);
        repeat(50, writer.despiteOutages(writer::work));
        repeat(1000, writer.despiteOutages(writer::project));
        repeat(10_000, writer.despiteOutages(writer::purge));
        repeat(1000, SoakWriter::tellOfUse);
    }

    /** One that starts during an outage is refused, and starts again as a service would. */
    private static SharedLog standBy(String disk, Options options) throws LogException, InterruptedException {
        while (true) {
            try {
                return SharedLog.open(disk, options.withStandby(Duration.ofDays(1)));
            } catch (LogException e) {
                if (e.getClass() != LogException.class) {
                    throw e;
                }
                Thread.sleep(1000);
            }
        }
    }

    /** Offloaded records cannot be read while the archive is away, and a purge cannot finish. Each other trouble has its own type. */
    private Task despiteOutages(Task task) {
        return () -> {
            try {
                task.run();
            } catch (LogException e) {
                if (e.getClass() != LogException.class || log.state() != LogState.OPEN) {
                    throw e;
                }
            }
        };
    }

    /** A consumer that saves its cursor with its results. */
    private void work() throws LogException {
        for (int thread = 0; thread < THREADS; thread++) {
            String inbox = "inbox " + thread;
            String results = "results " + thread;
            try (LogReader reader = log.stream(inbox).reader("worker")) {
                while (reader.next()) {
                    long done = reader.sequence() + 1;
                    assertThat(reader.value()).isEqualTo(ByteBuffer.wrap(record(thread, reader.sequence() * INBOX)));
                    log.apply(new Changes()
                            .expectNext(results, done - 1)
                            .add(results, reader.value())
                            .trimBefore(results, done - 1)
                            .saveCursor(inbox, "worker", done)
                            .trimBefore(inbox, done));
                }
            }
        }
    }

    /** A consumer of all streams. */
    private void project() throws LogException {
        long[] last = {-1};
        log.consumeAll("projection", 500, batch -> {
            for (SharedRecord found : batch) {
                assertThat(found.position()).isGreaterThan(last[0]);
                last[0] = found.position();
                String[] words = new String(found.value(), UTF_8).split(" ", 3);
                assertThat(found.value()).isEqualTo(record(Integer.parseInt(words[0]), Long.parseLong(words[1])));
            }
            LockSupport.parkNanos(50_000_000);
        });
    }

    private void purge() throws LogException {
        log.stream("erased").append(record(0, 0));
        log.drop("erased");
        log.purge();
        assertThat(log.stats().log().purgePending()).isFalse();
        System.out.println("purged");
    }

    private interface Task {
        void run() throws IOException;
    }

    private static void repeat(long pauseMillis, Task task) {
        new Thread(() -> {
                    try {
                        while (true) {
                            task.run();
                            Thread.sleep(pauseMillis);
                        }
                    } catch (IOException | InterruptedException | RuntimeException | Error e) {
                        System.getLogger("soak").log(System.Logger.Level.ERROR, "giving up", e);
                        Runtime.getRuntime().halt(1);
                    }
                })
                .start();
    }

    private String steps() {
        return IntStream.range(0, THREADS).mapToObj(i -> "" + durable.get(i)).collect(Collectors.joining(" "));
    }

    private void takeStep(int thread) throws LogException {
        long step = durable.get(thread);
        log.apply(step(thread, step));
        System.out.println("durable " + thread + " " + durable.incrementAndGet(thread));
        assertThat(log.stream(thread + "/" + step % STREAMS_EACH)
                        .read(step / STREAMS_EACH)
                        .value())
                .isEqualTo(record(thread, step));
    }

    private void awaitArchive() throws LogException {
        String before = steps();
        if (log.awaitArchived(Duration.ofSeconds(5))) {
            System.out.println("archived " + before);
        }
    }

    private static void tellOfUse() throws IOException {
        System.gc();
        long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        long direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
        String resident = Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1");
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            System.out.println("uses " + heap / 1024 + " " + direct / 1024 + " " + resident + " "
                    + ManagementFactory.getThreadMXBean().getThreadCount() + " " + descriptors.count());
        }
    }
}
