package io.forelog.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.forelog.Forelog;
import io.forelog.bench.Results.Workload;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The time from {@code main} to the first durable append in a new JVM, after the last writer was killed. */
final class Reopen {
    static final Workload TIME = new Workload("reopen after kill, 1 GiB", "ms");

    /** Written before each kill, so that there is always most of a segment to recover. */
    private static final long TOP_UP_BYTES = 56 << 20;

    private Reopen() {}

    static void run(Bench bench) throws Exception {
        List<Contender> entering = bench.entering(TIME, contender -> contender.syncs() && contender != Contender.BARE);
        for (Contender contender : entering) {
            child(contender, bench.directory(contender), Bench.GIB - TOP_UP_BYTES);
        }
        Bench.inTurns(
                bench.rounds,
                entering,
                contender -> bench.results.add(
                        TIME, contender.title, measure(bench, contender, bench.directory(contender))));
    }

    static double measure(Bench bench, Contender contender, Object directory) throws Exception {
        child(contender, directory, TOP_UP_BYTES);
        bench.settle();
        return child(contender, directory, 0);
    }

    private static double child(Contender contender, Object directory, long bytes) throws Exception {
        List<String> flags = ManagementFactory.getRuntimeMXBean().getInputArguments();
        return Double.parseDouble(firstLineOf(flags, Reopen.class, contender, directory, bytes));
    }

    /** Starts a JVM, and kills it when it has printed a line. */
    static String firstLineOf(List<String> flags, Class<?> main, Object... arguments) throws Exception {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(flags);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            return requireNonNull(process.inputReader(UTF_8).readLine(), "the child failed");
        } finally {
            process.destroyForcibly().waitFor();
        }
    }

    public static void main(String[] arguments) throws Exception {
        long start = System.nanoTime();
        long bytes = Long.parseLong(arguments[2]);
        Log log = arguments[1].startsWith("ring:")
                ? new ForelogLog(Forelog.open(arguments[1]))
                : Contender.valueOf(arguments[0]).open(Path.of(arguments[1]), bytes > 0);
        if (bytes > 0) {
            Bench.fill(log, 256, bytes);
        }
        log.append(new byte[256]);
        System.out.println((System.nanoTime() - start) / 1e6);
        System.in.read();
    }
}
