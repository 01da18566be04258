package io.forelog.cli.imports;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files of another system's log in their order, and what their names show to be wrong. */
public record ForeignLog(Path directory, List<Part> files, List<Finding> findings) {
    private static final Pattern SPARK = Pattern.compile("log-([0-9]{1,18})-([0-9]{1,18})");

    /** One file, with a timestamp for its records, which have none of their own. */
    public record Part(Path path, long bytes, long timestamp) {}

    private record Named(Path path, long number, long second) {}

    private static List<Named> list(Path directory, Pattern pattern) throws IOException {
        if (Files.isRegularFile(directory)) {
            throw new IOException(directory + " is a file. Name the directory that holds the log's files.");
        }
        List<Named> named = new ArrayList<>();
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                Matcher name = pattern.matcher(String.valueOf(file.getFileName()));
                if (name.matches()) {
                    named.add(new Named(
                            file,
                            Long.parseLong(name.group(1)),
                            name.group(2) == null ? Long.MAX_VALUE : Long.parseLong(name.group(2))));
                }
            }
        }
        named.sort(Comparator.comparingLong(Named::number).thenComparingLong(Named::second));
        return named;
    }

    public static ForeignLog ofSpark(Path directory) throws IOException {
        List<Part> parts = new ArrayList<>();
        for (Named file : list(directory, SPARK)) {
            parts.add(new Part(file.path, Files.size(file.path), file.number));
        }
        if (parts.isEmpty()) {
            throw new IOException(
                    directory + " has no file named log-START-STOP. In a checkpoint directory, Spark's logs are"
                            + " receivedBlockMetadata and receivedData/N.");
        }
        return new ForeignLog(directory, parts, List.of());
    }

    /** Of one part's files the final one wins, and else the newest temporary one. */
    public static ForeignLog ofMalhar(Path prefix, boolean includeTmp) throws IOException {
        Path directory = Objects.requireNonNullElse(prefix.toAbsolutePath().getParent(), prefix);
        Pattern names =
                Pattern.compile(Pattern.quote(prefix.getFileName() + "_") + "([0-9]{1,18})(?:\\.([0-9]{1,18})\\.tmp)?");
        NavigableMap<Long, Named> winners = new TreeMap<>();
        list(directory, names).forEach(file -> winners.put(file.number, file));
        if (winners.isEmpty()) {
            throw new IOException(
                    "there is no file named " + prefix + "_N. Give the path of Malhar's files without _N.");
        }
        List<Part> parts = new ArrayList<>();
        List<Finding> findings = new ArrayList<>();
        long expected = -1;
        for (Named file : winners.values()) {
            if (file.second != Long.MAX_VALUE && !includeTmp) {
                findings.add(new Finding(
                        false, "left out " + file.path.getFileName() + ", which is temporary; see --include-tmp"));
                continue;
            }
            if (expected >= 0 && file.number > expected) {
                String which = file.number == expected + 1
                        ? "part " + expected + " is"
                        : "parts " + expected + " to " + (file.number - 1) + " are";
                findings.add(new Finding(true, which + " missing before " + file.path.getFileName()));
            }
            expected = file.number + 1;
            parts.add(new Part(
                    file.path,
                    Files.size(file.path),
                    Files.getLastModifiedTime(file.path).toMillis()));
        }
        return new ForeignLog(directory, parts, findings);
    }
}
