package io.forelog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.cli.output.Interruption;
import io.forelog.cli.output.StandardStreams;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs the command in this JVM. */
final class Tool {
    @SuppressWarnings("ArrayRecordComponent")
    record Result(int exit, byte[] bytes, String err) {
        String out() {
            return new String(bytes, UTF_8);
        }
    }

    private Tool() {}

    static Result run(Object... arguments) {
        return pipe("", arguments);
    }

    static Result pipe(String input, Object... arguments) {
        return pipe(input.getBytes(UTF_8), arguments);
    }

    static Result pipe(byte[] input, Object... arguments) {
        return execute(new ByteArrayInputStream(input), false, arguments);
    }

    static Result onTerminal(Object... arguments) {
        return execute(InputStream.nullInputStream(), true, arguments);
    }

    static Result execute(InputStream input, boolean terminal, Object... arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        StandardStreams streams =
                new StandardStreams(input, out, new PrintStream(err, true, UTF_8), terminal, terminal);
        int exit = Main.run(
                streams,
                new Interruption(streams),
                Stream.of(arguments).map(String::valueOf).toArray(String[]::new));
        return new Result(exit, out.toByteArray(), err.toString(UTF_8));
    }

    static String lines(int from, int to) {
        return IntStream.range(from, to).mapToObj(i -> "line " + i + "\n").collect(Collectors.joining());
    }

    static List<Path> segments(Path log) throws IOException {
        try (Stream<Path> files = Files.list(log)) {
            return files.filter(file -> file.toString().endsWith(".segment"))
                    .sorted()
                    .toList();
        }
    }

    static void flip(Path file, long position) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[(int) position] ^= 0x10;
        Files.write(file, bytes);
    }
}
