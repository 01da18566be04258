package io.forelog.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.servers.S3Server;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("heavy")
class KilledDriverIT {
    @TempDir
    Path directory;

    private Process driver;

    @AfterEach
    void kill() {
        if (driver != null) {
            List<ProcessHandle> executors = driver.descendants().toList();
            driver.destroyForcibly().onExit().join();
            executors.forEach(ProcessHandle::destroyForcibly);
        }
    }

    private void start(String master, String root, Map<String, String> environment) throws IOException {
        String classPath = System.getProperty("java.class.path");
        Path home = Files.createDirectories(directory.resolve("home/jars")).getParent();
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-cp", classPath));
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> flag.startsWith("--add-opens") || flag.startsWith("-XX"))
                .forEach(command::add);
        Stream.of(
                        "master=" + master,
                        "app.name=test",
                        "ui.enabled=false",
                        "driver.host=127.0.0.1",
                        "driver.bindAddress=127.0.0.1",
                        "local.dir=" + directory,
                        "test.home=" + home,
                        "locality.wait=0",
                        "streaming.driver.writeAheadLog.batchingTimeout=60000",
                        "executor.memory=512m",
                        "executor.extraJavaOptions=-XX:TieredStopAtLevel=1",
                        "executor.extraClassPath=" + classPath)
                .forEach(setting -> command.add("-Dspark." + setting));
        command.addAll(List.of(ReceiverJob.class.getName(), directory.toString(), root));
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("output").toFile());
        builder.environment().putAll(environment);
        builder.environment()
                .putAll(Map.of(
                        "SPARK_HOME", home.toString(), "SPARK_SCALA_VERSION", "2.13", "SPARK_LOCAL_IP", "127.0.0.1"));
        driver = builder.start();
    }

    private List<String> lines(String file) throws IOException {
        return Files.exists(directory.resolve(file)) ? Files.readAllLines(directory.resolve(file)) : List.of();
    }

    private void await(Callable<Boolean> condition) throws Exception {
        try {
            while (!condition.call()) {
                assertThat(driver.isAlive()).as("%s", lines("output")).isTrue();
                Thread.sleep(50);
            }
        } catch (InterruptedException e) {
            throw new AssertionError("the job got no further: " + String.join("\n", lines("output")), e);
        }
    }

    private static long receiversAmong(Stream<String> records) {
        return records.map(record -> record.charAt(0)).distinct().count();
    }

    private void killAndRestart(String master, String root, Map<String, String> environment) throws Exception {
        start(master, root, environment);
        await(() -> receiversAmong(lines("processed").stream()) == 2);
        Files.createFile(directory.resolve("stall"));
        await(() -> lines("stored").size() > lines("processed").size() + 120);
        kill();
        Set<String> stored = Set.copyOf(lines("stored"));
        assertThat(lines("processed")).as("some records are in the log alone").hasSizeLessThan(stored.size());
        assertThat(directory.resolve("checkpoint/receivedData")).doesNotExist();

        Files.delete(directory.resolve("stall"));
        start(master, root, environment);
        // Batches run in order, so by the time that new records come through, all old ones must have.
        await(() -> receiversAmong(lines("processed").stream().filter(record -> !isOfSameRun(record, stored))) == 2);
        await(() -> Set.copyOf(lines("processed")).containsAll(stored)
                || lines("processed").size() > stored.size() + 400);

        assertThat(lines("processed")).containsAll(stored);
    }

    private static boolean isOfSameRun(String record, Set<String> stored) {
        return stored.contains(record.substring(0, record.lastIndexOf('/') + 1) + "0a");
    }

    @Test
    void noStoredRecordIsLostWithExecutorsInProcessesOfTheirOwn() throws Exception {
        killAndRestart("local-cluster[2,2,512]", directory.resolve("logs").toString(), Map.of());
        assertThat(directory.resolve("logs").toFile().list())
                .containsExactlyInAnyOrder("driver", "receivers", "receiver-0", "receiver-1");
    }

    @Test
    void noStoredRecordIsLostWithTheRootOnS3() throws Exception {
        try (S3Server server = S3Server.s3Proxy(directory)) {
            killAndRestart("local[4]", "s3://logs/app", server.environment());
        }
    }
}
