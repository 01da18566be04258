package io.forelog.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** A child JVM that has virtual threads, for tests that are built for a Java without them. */
final class VirtualJvm {
    private VirtualJvm() {}

    /** Runs a program, and demands that it succeeds. */
    static void run(Class<?> program, String jvmOption, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(
                List.of(java().toString(), jvmOption, "-cp", System.getProperty("java.class.path"), program.getName()));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try {
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            System.out.print(output);
            assertThat(process.waitFor()).as(output).isZero();
        } finally {
            process.destroyForcibly();
        }
    }

    /** For the program: a virtual thread for each task. */
    static ExecutorService newPool() throws ReflectiveOperationException {
        return (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    private static Path java() throws IOException {
        if (Runtime.version().feature() >= 25) {
            return Path.of(System.getProperty("java.home"), "bin", "java");
        }
        assumeTrue(Files.isDirectory(Path.of("/usr/lib/jvm")), "JDK 25 is needed");
        try (Stream<Path> homes = Files.list(Path.of("/usr/lib/jvm"))) {
            List<Path> found =
                    homes.filter(home -> home.toString().contains("-25-")).toList();
            assumeTrue(!found.isEmpty(), "JDK 25 is needed");
            return found.get(0).resolve("bin/java");
        }
    }
}
