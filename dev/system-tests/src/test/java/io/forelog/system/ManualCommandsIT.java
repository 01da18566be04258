package io.forelog.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Forelog;
import io.forelog.servers.S3Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the commands of each page in order, on the test servers. The benchmark and the one that names a device are only parsed, by {@code HelpTest}. */
@Tag("heavy")
@DisabledOnOs(OS.WINDOWS)
class ManualCommandsIT {
    private static final Path DOCS = Path.of("../../docs");

    @TempDir
    Path directory;

    private static List<String> commandsOf(String page) throws IOException {
        return Pattern.compile("(?s)```sh\n(.*?)```")
                .matcher(Files.readString(DOCS.resolve(page)))
                .results()
                .flatMap(block -> block.group(1).lines())
                .filter(line -> line.matches("(\\./forelog|mv) .*") && !line.matches(".*(/dev/|forelog bench).*"))
                .toList();
    }

    static Stream<String> pages() throws IOException {
        Stream.Builder<String> found = Stream.builder();
        try (Stream<Path> files = Files.list(DOCS)) {
            for (String page : files.map(file -> file.getFileName().toString()).toList()) {
                if (!commandsOf(page).isEmpty()) {
                    found.add(page);
                }
            }
        }
        return found.build();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void eachCommandSucceeds(String page) throws Exception {
        Files.writeString(directory.resolve("orders.txt"), "tea\nrice\nsalt\n");
        try (Forelog orders = Forelog.open(directory.resolve("orders"))) {
            orders.saveCursor("billing", orders.append(new byte[] {'x'}));
        }
        Path tool = Files.writeString(directory.resolve("forelog"), "#!/bin/sh\n. \"$LAUNCHER\"\n");
        assertThat(tool.toFile().setExecutable(true)).isTrue();

        String own = UUID.randomUUID().toString();
        for (String line : commandsOf(page)) {
            ProcessBuilder shell = new ProcessBuilder("sh", "-c", onTheTestServers(line, own));
            Command.isolate(shell.environment());
            shell.environment()
                    .putAll(Map.of(
                            "LAUNCHER", absolute("src/main/tarball/forelog"),
                            "forelog_jar", absolute("target/forelog.jar"),
                            "JAVA_HOME", System.getProperty("java.home"),
                            "FORELOG_OPTS", "-XX:TieredStopAtLevel=1",
                            "AWS_REGION", "us-east-1",
                            "AWS_ENDPOINT_URL", Servers.s3("minio").endpoint().toString()));
            Process process = shell.directory(directory.toFile())
                    .redirectErrorStream(true)
                    .start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.waitFor()).as("%s%n%s", line, output).isZero();
        }
    }

    private static String absolute(String inTheTool) {
        return Path.of("../../forelog-cli", inTheTool).toAbsolutePath().toString();
    }

    private static String onTheTestServers(String line, String own) throws IOException {
        if (line.contains("azure://")) {
            return line.replaceFirst("azure://\\S+", "'" + Command.newLocation("azurite") + "'");
        }
        if (line.contains("hdfs://")) {
            return line.replace("namenode:8020", "127.0.0.1:" + Servers.hdfs().getNameNodePort() + "/" + own);
        }
        return line.replace("s3://bucket", "s3://" + S3Server.BUCKET + "/" + own);
    }
}
