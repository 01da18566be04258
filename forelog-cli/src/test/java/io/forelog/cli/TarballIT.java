package io.forelog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The tarball, unpacked far from the checkout. */
class TarballIT {
    private static final String NAME = System.getProperty("forelog.tarball");

    @TempDir
    Path directory;

    private Path home;

    @BeforeEach
    void unpack() throws Exception {
        Path into = Files.createDirectory(directory.resolve("program files"));
        Path tarball = Files.copy(Path.of("target", NAME + ".tar.gz"), into.resolve("download"));
        assertThat(run(into, "tar", "-xzf", "download")).isEmpty();
        Files.delete(tarball);
        home = into.resolve(NAME);
    }

    private static String run(Path in, String... words) throws Exception {
        ProcessBuilder command = new ProcessBuilder(words).directory(in.toFile());
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        Process process = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).isZero();
        return output;
    }

    private List<String> files() throws IOException {
        try (Stream<Path> all = Files.walk(home)) {
            return all.filter(Files::isRegularFile)
                    .map(file -> home.relativize(file).toString().replace('\\', '/'))
                    .toList();
        }
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void runsTheFirstCommandOfTheReadmeAlsoThroughALinkAndWritesNothingBesideItself() throws Exception {
        String first = Files.readString(Path.of("../README.md"))
                .replaceFirst("(?s).*?```sh\n([^\n]*).*", "$1")
                .replace("/tmp/orders", "'" + directory.resolve("orders") + "'");
        assertThat(run(home.resolve("bin"), "sh", "-c", first)).isEqualTo("one\ntwo\n");

        Files.createSymbolicLink(directory.resolve("forelog"), directory.relativize(home.resolve("bin/forelog")));
        assertThat(run(directory, "./forelog", "--version")).isEqualTo(NAME.replaceFirst("-", " ") + "\n");

        assertThat(files())
                .containsExactlyInAnyOrder(
                        "bin/forelog",
                        "bin/forelog.cmd",
                        "lib/forelog.jar",
                        "completions/forelog.bash",
                        "LICENSE",
                        "NOTICE",
                        "THIRD-PARTY");
        assertThat(home.resolve("completions/forelog.bash"))
                .hasContent(Tool.run("completion").out());
        assertThat(Files.readString(home.resolve("bin/forelog.cmd"))).startsWith("@echo off\r\n");
    }

    @Test
    @EnabledOnOs(OS.WINDOWS)
    void runsOnWindows() throws Exception {
        assertThat(run(home.resolve("bin"), "cmd", "/c", ".\\forelog.cmd", "--version"))
                .startsWith(NAME.replaceFirst("-", " "));
    }
}
