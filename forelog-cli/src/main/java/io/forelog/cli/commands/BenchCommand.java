package io.forelog.cli.commands;

import io.forelog.CorruptLogException;
import io.forelog.Forelog;
import io.forelog.LogException;
import io.forelog.LogFullException;
import io.forelog.LogReader;
import io.forelog.cli.input.SizeConverter;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import java.util.Collections;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "bench",
        description = "Measures what a storage gives, in about half a minute. It makes a log there and deletes it.",
        footer = {"%nExample:", "  forelog bench /mnt/fast/trial"})
final class BenchCommand extends CreatingCommand {
    private static final int RECORD_BYTES = 256;

    @Option(names = "--seconds", paramLabel = "N", description = "The time for each measurement. Default: 4.")
    double seconds = 4;

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "The most that the log may hold. Default: 1GiB.")
    long size = 1 << 30;

    private final byte[] value = new byte[RECORD_BYTES];

    private interface Step {
        void run() throws IOException;
    }

    @Override
    public Integer call() throws Exception {
        if (!(seconds > 0 && seconds <= 3600) || size < RECORD_BYTES) {
            throw new Failure(Failure.USAGE, "--seconds must lie above 0 and up to 3600, and --size be at least 256.");
        }
        refuseExistingLog();
        ThreadLocalRandom.current().nextBytes(value);
        Forelog log = Forelog.open(location, options());
        if (!log.recovery().created()) {
            log.close();
            throw holdsALog();
        }
        interruption().closes(location, () -> remove(log), "The trial log was deleted.");
        try {
            try (log) {
                streams().print("records of " + RECORD_BYTES + " bytes, with every sync and checksum");
                latency("append, 1 thread", 1, () -> untilFull(log, () -> log.append(value)));
                latency("append, 64 threads", 64, () -> untilFull(log, () -> log.append(value)));
                log.reset(0);
                bulk(log);
                replay(log);
                long end = log.nextSequence();
                latency(
                        "read at random",
                        1,
                        () -> log.read(ThreadLocalRandom.current().nextLong(end)));
            }
            long start = System.nanoTime();
            reopen();
            row("open and close", "%,.1f ms", (System.nanoTime() - start) / 1e6);
        } finally {
            remove(log);
        }
        return 0;
    }

    // These two take turns, since a signal has another thread remove the log.
    private synchronized void reopen() throws IOException {
        Forelog.open(location, options().withCreateIfMissing(false)).close();
    }

    private synchronized void remove(Forelog log) throws IOException {
        log.close();
        Forelog.delete(location, options().withTakeOver(true));
    }

    /** Through a view, since opening a log would change it. */
    private void refuseExistingLog() throws IOException {
        try {
            openView().close();
        } catch (CorruptLogException e) {
            throw holdsALog();
        } catch (LogException e) {
            return; // There is none, or opening will say what else is wrong.
        }
        throw holdsALog();
    }

    private Failure holdsALog() {
        return new Failure(Failure.OTHER, location + ": there is a log here. Name an empty location to measure.");
    }

    private static void untilFull(Forelog log, Step append) throws IOException {
        try {
            append.run();
        } catch (LogFullException e) {
            if (!e.refused()) {
                throw e;
            }
            log.trimBefore(log.nextSequence());
        }
    }

    private long deadline() {
        return System.nanoTime() + (long) (seconds * 1e9);
    }

    private void latency(String name, int threads, Step step) throws Exception {
        Histogram nanos = new ConcurrentHistogram(TimeUnit.HOURS.toNanos(1), 2);
        long start = System.nanoTime();
        long deadline = deadline();
        Callable<Boolean> loop = () -> {
            long now = System.nanoTime();
            do {
                long before = now;
                step.run();
                now = System.nanoTime();
                nanos.recordValue(now - before);
            } while (now - deadline < 0);
            return true;
        };
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            for (Future<Boolean> done : pool.invokeAll(Collections.nCopies(threads, loop))) {
                done.get();
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Exception cause ? cause : e;
        } finally {
            pool.shutdown();
        }
        row(
                name,
                "%,.0f records/s   p50 %,.3f ms   p99 %,.3f ms",
                nanos.getTotalCount() * 1e9 / (System.nanoTime() - start),
                nanos.getValueAtPercentile(50) / 1e6,
                nanos.getValueAtPercentile(99) / 1e6);
    }

    private void bulk(Forelog log) throws IOException {
        long start = System.nanoTime();
        long deadline = deadline();
        try {
            for (long i = 0; i < size / RECORD_BYTES && (i % 1024 != 1 || System.nanoTime() - deadline < 0); i++) {
                log.write(value);
            }
        } catch (LogFullException e) {
            if (!e.refused()) {
                throw e;
            }
        }
        rate("write, then sync", log.sync(), start);
    }

    private void replay(Forelog log) throws IOException {
        long start = System.nanoTime();
        long records = 0;
        try (LogReader reader = log.reader(0)) {
            while (reader.next()) {
                records++;
            }
        }
        rate("replay", records, start);
    }

    private void rate(String name, long records, long start) throws IOException {
        double perSecond = records * 1e9 / (System.nanoTime() - start);
        row(name, "%,.0f records/s   %s/s", perSecond, Amounts.size((long) (perSecond * RECORD_BYTES)));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void row(String name, String format, Object... figures) throws IOException {
        streams().print(name + " ".repeat(20 - name.length()) + String.format(Locale.ROOT, format, figures));
    }
}
