package io.forelog.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.servers.S3Server;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.condition.OS;

/** The built command, as a process that knows the credentials of the test servers and no others. */
final class Command implements AutoCloseable {
    record Result(int exit, String out, String err) {}

    final Process process;
    final BufferedReader out;

    Command(Map<String, String> environment, Object... arguments) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(words(arguments));
        isolate(builder.environment());
        builder.environment().putAll(environment);
        process = builder.start();
        out = process.inputReader(UTF_8);
    }

    static void isolate(Map<String, String> environment) {
        environment.keySet().removeIf(name -> name.startsWith("AWS_") || name.startsWith("HADOOP_"));
        environment.putAll(Map.of(
                "AWS_ACCESS_KEY_ID", S3Server.ACCESS_KEY,
                "AWS_SECRET_ACCESS_KEY", S3Server.SECRET_KEY,
                "AWS_EC2_METADATA_DISABLED", "true"));
    }

    static List<String> words(Object... arguments) {
        List<String> words = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Xmx128m",
                "-jar",
                "../../forelog-cli/target/forelog.jar"));
        Stream.of(arguments).map(String::valueOf).forEach(words::add);
        return words;
    }

    /** A location that is an argument in any locale. */
    static String newLocation(String server) throws IOException {
        return Servers.newLocation(server).replace('ö', 'o');
    }

    static Result run(String input, Object... arguments) throws IOException, InterruptedException {
        return run(Map.of(), input, arguments);
    }

    static Result run(Map<String, String> environment, String input, Object... arguments)
            throws IOException, InterruptedException {
        try (Command command = new Command(environment, arguments)) {
            command.send(input);
            command.process.getOutputStream().close();
            return command.finish();
        }
    }

    void send(String text) throws IOException {
        process.getOutputStream().write(text.getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    void signal(String name) throws IOException, InterruptedException {
        signal(process, name);
    }

    static void signal(Process process, String name) throws IOException, InterruptedException {
        Assumptions.assumeFalse(OS.WINDOWS.isCurrentOs(), "Windows has no signals");
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    Result finish() throws IOException, InterruptedException {
        String rest = out.lines().map(line -> line + "\n").collect(Collectors.joining());
        String err = new String(process.getErrorStream().readAllBytes(), UTF_8);
        return new Result(process.waitFor(), rest, err);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
