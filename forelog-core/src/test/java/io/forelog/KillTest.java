package io.forelog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Scanner;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills a real writer again and again, on one log. */
class KillTest {
    private static final int BATCH = 3;

    /** Appends batches from four threads for ever, and prints each acknowledgement as "sequence seed". */
    static final class Writer {
        private Writer() {}

        public static void main(String[] arguments) throws Exception {
            Forelog log = Forelog.open(arguments[0], Options.defaults().withSegmentSize(256 << 10));
            Logs.inParallel(4, thread -> {
                // Or it would fill the disk, after a test that was itself killed.
                while (!System.out.checkError()) {
                    long seed = ThreadLocalRandom.current().nextLong();
                    LogBatch batch = new LogBatch();
                    for (int i = 0; i < BATCH; i++) {
                        batch.add(Logs.utf8(seed + "/" + i), value(seed, i));
                    }
                    long sequence = thread == 0
                            ? log.appendAsync(batch).join()
                            : thread == 1 ? log.write(batch) : log.append(batch);
                    if (thread == 1) {
                        log.sync();
                    }
                    System.out.print(sequence + " " + seed + "\n");
                }
            });
        }
    }

    private static byte[] value(long seed, int index) {
        return Logs.value(seed + index, seed % 50 == 0 ? 30_000 : Math.floorMod(seed, 300));
    }

    @Test
    void everyAcknowledgedRecordSurvivesSigkill(@TempDir Path directory) throws Exception {
        Path location = directory.resolve("log");
        Map<Long, Long> acknowledged = new HashMap<>();
        Random random = new Random(1);
        for (int round = 0; round < (Boolean.getBoolean("forelog.full") ? 25 : 6); round++) {
            Process writer = Logs.java(Writer.class, location.toString()).start();
            try (BufferedReader acks = writer.inputReader(UTF_8)) {
                // Some kills come while it starts and recovers, and the others after some number of records.
                int before = round % 5 == 4 ? 0 : random.nextInt(1, 500);
                for (int i = 0; i < before; i++) {
                    remember(acks.readLine(), acknowledged);
                }
                Thread.sleep(random.nextInt(before == 0 ? 250 : 10));
                writer.toHandle().destroyForcibly();
                acks.lines().forEach(line -> remember(line, acknowledged));
            } finally {
                writer.destroyForcibly().waitFor();
            }
            // Every other round leaves the recovery to the next writer.
            try (LogView log = round % 2 == 0 ? Forelog.openView(location) : Forelog.open(location)) {
                check(log, acknowledged);
            }
        }
        assertThat(acknowledged).hasSizeGreaterThan(1000);
    }

    private static void remember(String line, Map<Long, Long> acknowledged) {
        Scanner numbers = new Scanner(line);
        assertThat(acknowledged.put(numbers.nextLong(), numbers.nextLong()))
                .as("a sequence given out twice")
                .isNull();
    }

    private static void check(LogView log, Map<Long, Long> acknowledged) throws IOException {
        Map<Long, Long> found = new HashMap<>();
        long next = 0;
        try (LogReader reader = log.reader(0)) {
            for (; reader.next(); next++) {
                String key = UTF_8.decode(reader.key()).toString();
                int index = (int) (next % BATCH);
                found.putIfAbsent(next - index, Long.parseLong(key.substring(0, key.indexOf('/'))));
                long seed = found.get(next - index);
                assertThat(reader.sequence()).isEqualTo(next);
                assertThat(key).isEqualTo(seed + "/" + index);
                assertThat(reader.value()).isEqualTo(ByteBuffer.wrap(value(seed, index)));
            }
        }
        assertThat(next % BATCH).as("records of an unfinished batch").isZero();
        assertThat(found.entrySet().containsAll(acknowledged.entrySet()))
                .as("all acknowledged batches are there")
                .isTrue();
    }
}
