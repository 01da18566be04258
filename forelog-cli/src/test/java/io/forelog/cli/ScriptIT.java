package io.forelog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs the script {@code forelog} in a checkout of its own, which holds only the scripts and the built jar. */
@DisabledOnOs(OS.WINDOWS)
class ScriptIT {
    @TempDir
    Path directory;

    private Path target;

    @Test
    @Timeout(300)
    void scriptBecomesTheJvmAndLeavesItTheStreamsAndTheExitCode() throws Exception {
        prepareCheckout();
        Process append = script("", "append", directory.resolve("log").toString(), "--ack")
                .start();
        try {
            Machine.send(append, "a\n");
            assertThat(append.inputReader(UTF_8).readLine()).isEqualTo("0");
            assertThat(append.info().command().orElseThrow()).endsWith("java");
            append.getOutputStream().close();
            assertThat(append.inputReader(UTF_8).lines()).isEmpty();
            assertThat(append.errorReader(UTF_8).lines())
                    .hasSize(2)
                    .last()
                    .asString()
                    .endsWith("appended 1 record (sequence 0).");
            assertThat(append.waitFor()).isZero();
        } finally {
            append.destroyForcibly();
        }
    }

    @Test
    @Timeout(300)
    void changeThatLeavesTheJarAsItWasCostsOneBuild() throws Exception {
        prepareCheckout();
        Files.setLastModifiedTime(target.resolve("forelog.jar"), FileTime.fromMillis(1000));
        Path maven = Files.createDirectory(directory.resolve("bin")).resolve("mvn");
        Files.writeString(maven, "#!/bin/sh\necho built >>builds\n");
        Files.setPosixFilePermissions(maven, PosixFilePermissions.fromString("rwx------"));

        for (int run = 0; run < 2; run++) {
            ProcessBuilder command = script("", "--version");
            command.environment().put("PATH", maven.getParent() + ":" + System.getenv("PATH"));
            assertThat(command.start().waitFor()).isZero();
        }
        assertThat(directory.resolve("a checkout/builds")).hasContent("built");
    }

    @Test
    @Timeout(300)
    void warningsOfTheJvmStayOutOfTheOutput() throws Exception {
        prepareCheckout();
        Process version =
                script("-XX:+UseSerialGC -Xmx64m -Xmn128m", "--version").start();
        assertThat(version.inputReader(UTF_8).lines())
                .singleElement()
                .asString()
                .startsWith("forelog ");
        assertThat(version.errorReader(UTF_8).lines()).anyMatch(line -> line.contains("[warning]"));
        assertThat(version.waitFor()).isZero();
    }

    private void prepareCheckout() throws IOException {
        Path root = directory.resolve("a checkout");
        // The script looks for sources that are newer than the jar, and finds these.
        for (String module : List.of(".", "forelog-core", "storages/a", "codecs/a", "forelog-streams", "forelog-cli")) {
            Files.createDirectories(root.resolve(module).resolve("src/main"));
            Files.createFile(root.resolve(module).resolve("pom.xml"));
        }
        Path launcher = Path.of("src/main/tarball/forelog");
        Files.createDirectory(root.resolve("forelog-cli").resolve(launcher.getParent()));
        Files.copy(launcher, root.resolve("forelog-cli").resolve(launcher));
        target = Files.createDirectory(root.resolve("forelog-cli/target"));
        Files.copy(Path.of("target/forelog.jar"), target.resolve("forelog.jar"));
        Files.copy(Path.of("../forelog"), root.resolve("forelog"));
    }

    private ProcessBuilder script(String options, String... arguments) {
        ProcessBuilder command = new ProcessBuilder("sh", "a checkout/forelog");
        command.command().addAll(List.of(arguments));
        command.environment().keySet().retainAll(List.of("PATH"));
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        command.environment().put("FORELOG_OPTS", options);
        return command.directory(directory.toFile());
    }
}
