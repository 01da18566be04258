package io.forelog.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Archive;
import io.forelog.Compression;
import io.forelog.Forelog;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.streams.SharedLog;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Builds the core of the first release from its commit, and lets it and this one work on the same logs. */
@Tag("heavy")
class FirstReleaseIT {
    private static final String COMMIT = "6950e35";

    @TempDir
    static Path built;

    @TempDir
    Path directory;

    private static Path first;
    private static Path programs;

    private static Command.Result run(Path in, Object... words) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(
                        Stream.of(words).map(String::valueOf).toList())
                .directory(in.toFile())
                .redirectErrorStream(true)
                .start();
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Command.Result(process.waitFor(), out, "");
    }

    private static Path homeOf(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    private static void compile(Path into, Path library, Path... sources) throws IOException, URISyntaxException {
        List<String> words = new ArrayList<>(List.of(
                "-proc:none",
                "-encoding",
                "UTF-8",
                "-d",
                into.toString(),
                "-cp",
                library + File.pathSeparator + homeOf(Nullable.class)));
        for (Path source : sources) {
            try (Stream<Path> files = Files.walk(source)) {
                files.map(Path::toString)
                        .filter(name -> name.endsWith(".java") && !name.endsWith("module-info.java"))
                        .forEach(words::add);
            }
        }
        assertThat(ToolProvider.findFirst("javac")
                        .orElseThrow()
                        .run(System.out, System.err, words.toArray(String[]::new)))
                .isZero();
    }

    @BeforeAll
    static void build() throws Exception {
        Path archive = built.resolve("sources.tar");
        if (run(
                                Path.of("../.."),
                                "git",
                                "archive",
                                "-o",
                                archive,
                                COMMIT,
                                "forelog-core/src/main/java",
                                "examples/src/main/java")
                        .exit()
                != 0) {
            String reason = "This test needs a clone that has the commit " + COMMIT + ".";
            assertThat(System.getProperty("forelog.rigs")).as(reason).isNotEqualTo("required");
            System.err.println("SKIPPED: " + reason);
            Assumptions.abort(reason);
        }
        assertThat(run(built, "tar", "-xf", archive).exit()).isZero();
        first = built.resolve("first");
        programs = built.resolve("programs");
        compile(first, first, built.resolve("forelog-core"));
        Path own = Path.of("src/test/java/io/forelog/system");
        compile(
                programs,
                first,
                built.resolve("examples"),
                own.resolve("GoldenLog.java"),
                own.resolve("FirstReleaseProgram.java"));
    }

    private static Command.Result runOn(Path core, String main, Object... arguments)
            throws IOException, InterruptedException {
        Stream<Object> java = Stream.of(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                programs + File.pathSeparator + core,
                main);
        return run(
                Files.createTempDirectory(built, "work"),
                Stream.concat(java, Stream.of(arguments)).toArray());
    }

    private static Command.Result program(Path core, String verb, GoldenLog golden, Object location)
            throws IOException, InterruptedException {
        return runOn(core, FirstReleaseProgram.class.getName(), verb, golden, location);
    }

    @ParameterizedTest
    @CsvSource({
        "CLEAN, false",
        "CRASHED, false",
        "TRUNCATED, false",
        "COMPACTED, false",
        "CRASHED, true",
        "TRUNCATED, true"
    })
    void plainLogGoesBackAndForthBetweenTheReleases(GoldenLog golden, boolean ring) throws Exception {
        Path present = homeOf(Forelog.class);
        long records = LongStream.range(GoldenLog.FIRST, golden.next())
                .filter(golden::holds)
                .count();
        for (List<Path> cores : List.of(List.of(first, present), List.of(present, first))) {
            Path place = directory.resolve("by " + cores.indexOf(first));
            String location = ring ? "ring:" + place + "?capacity=1MiB&block=4096" : place.toString();
            assertThat(program(cores.get(0), "write", golden, location)).isEqualTo(new Command.Result(0, "", ""));
            assertThat(program(cores.get(1), "extend", golden, location).out())
                    .isEqualTo(records + " whole, damage []");
            assertThat(program(cores.get(0), "extend", golden, location).out())
                    .isEqualTo((records + 1) + " whole, damage []");
            try (LogView view = Forelog.openView(location)) {
                GoldenLogIT.check(view, golden, golden.next() + 2);
            }
        }
    }

    @Test
    void itsExampleDoesTheSameOnThisRelease() throws Exception {
        Command.Result then = runOn(first, "io.forelog.examples.FirstSteps");
        assertThat(then.exit()).as(then.out()).isZero();
        assertThat(runOn(homeOf(Forelog.class), "io.forelog.examples.FirstSteps"))
                .isEqualTo(then);
    }

    @ParameterizedTest
    @ValueSource(strings = {"compressed", "encrypted", "archived", "shared"})
    void itRefusesALogWithANewFeatureAndLeavesItWhole(String feature) throws Exception {
        Path place = directory.resolve("log");
        Options options = switch (feature) {
            case "compressed" -> Options.defaults().withCompression(Compression.DEFLATE);
            case "encrypted" -> Options.defaults().withEncryption(GoldenFiles.KEYS);
            case "archived" -> Options.defaults().withArchive(Archive.at(directory.resolve("archive")));
            default -> Options.defaults();
        };
        if (feature.equals("shared")) {
            try (SharedLog shared = SharedLog.open(place)) {
                shared.stream("a").append(new byte[1000]);
            }
        } else {
            try (Forelog log = Forelog.open(place, options)) {
                log.append(new byte[1000]);
            }
        }
        byte[] manifest = Files.readAllBytes(place.resolve("manifest.copy0"));
        assertThat(program(first, "extend", GoldenLog.CLEAN, place).out())
                .contains("LogException", "Use a later release")
                .doesNotContain("Corrupt");
        assertThat(place.resolve("manifest.copy0")).hasBinaryContent(manifest);
        assertThat(Forelog.verify(place.toString(), options).damage()).isEmpty();
    }
}
