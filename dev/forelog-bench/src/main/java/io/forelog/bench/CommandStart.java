package io.forelog.bench;

import io.forelog.Forelog;
import io.forelog.bench.Results.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** The CPU time, user and system, of {@code forelog info} on a small log, with its launcher. */
final class CommandStart {
    static final Workload CPU = new Workload("the command info, CPU time", "ms");
    static final String DIRECTORY = "in a directory";
    static final String S3 = "on S3";

    private static final int MILLIS_A_TICK = 10;

    private CommandStart() {}

    static void run(Bench bench) throws Exception {
        measure(bench, DIRECTORY, bench.directory("log").toString(), Map.of());
    }

    static void measure(Bench bench, String row, String location, Map<String, String> environment) throws Exception {
        try (Forelog log = Forelog.open(location)) {
            log.append(Bench.value(256));
        }
        ProcessBuilder info = new ProcessBuilder(launcher().toString(), "info", location);
        info.environment().putAll(environment);
        // The first runs may build the tool, and then have its class archive made in the background.
        Child.complete(info);
        Path archives = launcher().resolveSibling("forelog-cli/target/archives");
        for (int left = 60; left > 0; left--) {
            Thread.sleep(1000);
            try (Stream<Path> files = Files.list(archives)) {
                left = files.anyMatch(Files::isDirectory) ? left : 0;
            }
        }
        for (int round = -3; round < 2 * bench.rounds - 1; round++) {
            long before = ticksOfChildren();
            Child.complete(info);
            if (round >= 0) {
                bench.results.add(CPU, row, (double) (ticksOfChildren() - before) * MILLIS_A_TICK);
            }
        }
    }

    private static Path launcher() throws Exception {
        Path classes = Path.of(
                Bench.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        return classes.resolve("../../../../forelog").normalize();
    }

    /** The fields {@code cutime} and {@code cstime}, which count all children that have ended. */
    private static long ticksOfChildren() throws IOException {
        String stat = Files.readString(Path.of("/proc/self/stat"));
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return Long.parseLong(fields[13]) + Long.parseLong(fields[14]);
    }
}
