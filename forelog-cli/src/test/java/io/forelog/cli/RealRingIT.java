package io.forelog.cli;

import static io.forelog.cli.Tool.lines;
import static io.forelog.cli.Tool.pipe;
import static io.forelog.cli.Tool.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Forelog;
import io.forelog.LogReader;
import io.forelog.LogView;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rings on real loop devices, which the tests attach themselves. */
class RealRingIT extends OnMachine {

    private static byte[] value(long sequence) {
        return (sequence + " " + "x".repeat(1000)).getBytes(UTF_8);
    }

    @ParameterizedTest
    @ValueSource(ints = {512, 4096})
    @Tag("heavy")
    void writerKilledAcrossLapsLosesNothingAcknowledged(int sector) throws Exception {
        String ring = "ring:" + machine.loopDevice(machine.image("ring.img", 4 << 20), "--sector-size", sector);
        Random random = new Random(sector);
        long next = 0;
        for (int life = 0; life < 8; life++) {
            Process writer = machine.forelog("append", ring, "--ack", "--retain-records", 500, "--full-wait", "1m");
            long from = next;
            Thread feeder = new Thread(() -> feed(writer, from));
            feeder.start();
            BufferedReader acks = writer.inputReader(UTF_8);
            for (long end = next + random.nextInt(3000, 9000); next < end; next++) {
                assertThat(acks.readLine()).isEqualTo(Long.toString(next));
            }
            writer.destroyForcibly().waitFor();
            feeder.join();
            try (LogView log = Forelog.openView(ring);
                    LogReader reader = log.reader(log.firstSequence())) {
                assertThat(log.nextSequence())
                        .isGreaterThanOrEqualTo(next)
                        .isGreaterThanOrEqualTo(log.firstSequence() + 500);
                for (next = log.firstSequence(); next < log.nextSequence(); next++) {
                    assertThat(reader.next()).isTrue();
                    assertThat(reader.value()).isEqualTo(ByteBuffer.wrap(value(next)));
                }
            }
        }
        assertThat(next * 1000).as("bytes written").isGreaterThan(5L * (4 << 20));
        assertThat(run("info", ring).out()).contains("with direct I/O");
    }

    private static void feed(Process writer, long from) {
        try (OutputStream input = writer.getOutputStream()) {
            for (long sequence = from; ; sequence++) {
                input.write(value(sequence));
                input.write('\n');
            }
        } catch (IOException e) {
            // It was killed.
        }
    }

    @Test
    void deviceWithAFileSystemOrTooLittleRoomIsRefusedBeforeAnyWrite() throws Exception {
        Path image = machine.ext4Image("disk.img", 8 << 20);
        byte[] before = Files.readAllBytes(image);
        String ring = "ring:" + machine.loopDevice(image);
        assertThat(pipe("a\n", "append", ring).err()).contains("something else", "--force");
        assertThat(pipe("a\n", "append", ring + "?capacity=9MiB", "--force").err())
                .contains("more than the device's");
        assertThat(Arrays.equals(Files.readAllBytes(image), before)).isTrue();
        assertThat(pipe("a\n", "append", ring, "--force").exit()).isZero();
        assertThat(run("read", ring).out()).isEqualTo("a\n");
    }

    @Test
    void volumeAttachedReadOnlyCanBeReadVerifiedAndCopied() throws Exception {
        Path image = directory.resolve("ring.img");
        pipe(lines(0, 1000), "append", "ring:" + image + "?capacity=4MiB", "--owner-name", "node 1");
        assertThat(run("commit", "ring:" + image, "--before", 10).exit()).isZero();
        String ring = "ring:" + machine.loopDevice(image, "--read-only");
        assertThat(run("read", ring, "--committed", "--expect-owner", "node 1").out())
                .isEqualTo(lines(0, 10));
        assertThat(run("verify", ring, "--expect-owner", "node 2").exit()).isEqualTo(1);
        assertThat(run("verify", ring).exit()).isZero();
        assertThat(run("copy", ring, directory.resolve("copy")).exit()).isZero();
        assertThat(run("read", directory.resolve("copy")).out()).isEqualTo(lines(0, 1000));
    }

    @Test
    void fileSystemWithoutDirectIoWorksAndInfoSaysSo() throws Exception {
        String ring = "ring:" + machine.mount("ramfs", "defaults", "ramfs").resolve("ring") + "?capacity=1MiB";
        pipe(lines(0, 1000), "append", ring);
        assertThat(run("read", ring).out()).isEqualTo(lines(0, 1000));
        assertThat(run("info", ring).out()).contains("without direct I/O");
    }

    @Test
    void viewsAndFailedOpensInTheOwnersJvmLeaveItsLockInPlace() throws Exception {
        String ring = "ring:" + directory.resolve("ring") + "?capacity=1MiB";
        try (Forelog owner = Forelog.open(ring)) {
            assertThat(run("info", ring).out()).contains(owner.id().toString());
            assertThat(run("trim", ring, "--before", 0).exit()).isEqualTo(4);
            assertThat(machine.forelog("trim", ring, "--before", 0).waitFor()).isEqualTo(4);
        }
        assertThat(machine.forelog("trim", ring, "--before", 0).waitFor()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"8192, '', blocks of 8192, with direct", "16384, ?block=4096, blocks of 4096, without direct"})
    void deviceWithLargeSectorsWorks(int sector, String query, String blocks, String way) throws Exception {
        String ring = "ring:" + machine.loopDeviceIfPossible(machine.image("ring.img", 4 << 20), sector) + query;
        assertThat(Tool.pipe("a\n", "append", ring).err()).contains("appended 1 record");
        assertThat(run("read", ring).out()).isEqualTo("a\n");
        assertThat(run("info", ring).out()).contains(blocks, way);
    }
}
