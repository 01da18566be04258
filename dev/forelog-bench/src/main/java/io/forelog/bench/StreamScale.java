package io.forelog.bench;

import io.forelog.bench.Results.Workload;
import io.forelog.streams.LogStream;
import io.forelog.streams.SharedLog;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;

/** Shows that what a shared log costs does not grow with its records. Every JVM here has a heap of 64 MiB. */
final class StreamScale {
    static final Workload REOPEN = new Workload("reopen 1,000 streams after kill, in a 64 MiB heap", "ms");
    static final String SMALL = "5 million records";
    static final String LARGE = "50 million records";

    private static final Workload HEAP = new Workload("heap in use after writing and reading 1,000 streams", "MiB");
    private static final List<String> FLAGS = List.of("-Xmx64m", "-XX:MaxDirectMemorySize=64m");
    private static final int RECORD_BYTES = 64;

    /** Written after a snapshot and before each kill, so that both logs have as much to replay: half a segment. */
    private static final long TOP_UP = 400_000;

    private StreamScale() {}

    static void run(Bench bench) throws Exception {
        List<String> sizes = List.of(SMALL, LARGE);
        for (String size : sizes) {
            bench.results.add(HEAP, size, child(bench, size, "fill", size.equals(SMALL) ? 5_000_000 : 50_000_000));
            bench.results.series(REOPEN, size);
        }
        Bench.inTurns(2 * bench.rounds + 1, sizes, size -> {
            child(bench, size, "top up", TOP_UP);
            bench.settle();
            bench.results.add(REOPEN, size, child(bench, size, "reopen", 0));
        });
    }

    private static double child(Bench bench, String size, String task, long records) throws Exception {
        return Double.parseDouble(Child.firstLineOf(FLAGS, StreamScale.class, bench.directory(size), task, records));
    }

    /** Prints one figure, and waits to be killed. */
    public static void main(String[] arguments) throws Exception {
        long start = System.nanoTime();
        Path directory = Path.of(arguments[0]);
        if (arguments[1].equals("top up")) {
            SharedLog.open(directory).close();
        }
        SharedLog shared = SharedLog.open(directory);
        if (arguments[1].equals("reopen")) {
            shared.stream("group-0").append(new byte[RECORD_BYTES]);
            System.out.println((System.nanoTime() - start) / 1e6);
        } else {
            LogStream[] streams = Streams.streamsOf(shared);
            byte[] value = Bench.value(RECORD_BYTES);
            SplittableRandom random = new SplittableRandom();
            for (long left = Long.parseLong(arguments[2]); left > 0; left--) {
                streams[random.nextInt(streams.length)].write(value);
            }
            shared.sync();
            for (int i = 0; arguments[1].equals("fill") && i < streams.length; i += 50) {
                Streams.count(streams[i], RECORD_BYTES);
            }
            System.gc();
            System.out.println(
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / (double) (1 << 20));
        }
        System.in.read();
    }
}
