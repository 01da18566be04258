package io.forelog.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.Forelog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** A simulation proves something only if it really loses what it says it does. */
class SimulatedDiskTest {
    private final SimulatedDisk disk = new SimulatedDisk(1);

    private static ByteBuffer sectors(String letters) {
        return ByteBuffer.wrap(letters.chars()
                .mapToObj(c -> Character.toString(c).repeat(512))
                .collect(Collectors.joining())
                .getBytes(US_ASCII));
    }

    private void syncRoot() throws IOException {
        try (FileChannel root = FileChannel.open(disk.path("/"))) {
            root.force(true);
        }
    }

    private static Set<String> outcomes(SimulatedDisk disk) throws IOException {
        Set<String> seen = new TreeSet<>();
        for (int i = 0; i < 300; i++) {
            Path file = disk.afterPowerLoss().path("/file");
            seen.add(Files.exists(file) ? Files.readString(file).replaceAll("(?s)(.).{511}", "$1") : "absent");
        }
        return seen;
    }

    @Test
    void powerLossKeepsWhatWasSyncedAndAnySubsetOfTheRest() throws IOException {
        try (FileChannel file = FileChannel.open(disk.path("/file"), CREATE, WRITE)) {
            file.write(sectors("aa"));
            file.force(false);
            assertThat(outcomes(disk)).containsExactly("aa", "absent");
            syncRoot();
            file.write(sectors("bb"), 512);
            assertThat(outcomes(disk.afterKill())).containsExactly("aa", "aa\0", "aab", "ab", "ab\0", "abb");
            assertThat(disk.openHandles()).containsExactly(disk.path("/file"));
        }
        assertThat(disk.openHandles()).isEmpty();
    }

    @Test
    void failedSyncDropsSectorsThatNoLaterSyncWrites() throws IOException {
        try (FileChannel file = FileChannel.open(disk.path("/file"), CREATE, WRITE)) {
            syncRoot();
            file.write(sectors("a".repeat(20)));
            disk.intercept((operation, path, bytes) -> {
                throw new IOException("Input/output error");
            });
            assertThatThrownBy(() -> file.force(false)).isInstanceOf(IOException.class);
            disk.intercept((operation, path, bytes) -> {});
            file.force(false);
        }
        assertThat(Files.readString(disk.path("/file"))).doesNotContain("\0");
        assertThat(outcomes(disk)).singleElement().asString().contains("\0");
    }

    @Test
    void fullDiskShortensAWriteAndFailsTheNext() throws IOException {
        disk.setCapacity(700);
        try (FileChannel file = FileChannel.open(disk.path("/file"), CREATE, WRITE)) {
            ByteBuffer bytes = sectors("aa");
            assertThat(file.write(bytes)).isEqualTo(700);
            assertThatThrownBy(() -> file.write(bytes)).hasMessage("No space left on device");
            assertThat(file.write(sectors("b"), 0)).isEqualTo(512);
        }
    }

    /** The manual's example. */
    @Test
    void acknowledgedRecordSurvivesAPowerLoss() throws IOException {
        long seed = 1;
        byte[] bytes = {7};
        SimulatedDisk disk = new SimulatedDisk(seed);
        try (Forelog log = Forelog.open(disk.path("/orders"))) {
            long sequence = log.append(bytes);
            try (Forelog recovered = Forelog.open(disk.afterPowerLoss().path("/orders"))) {
                assertThat(recovered.read(sequence).value()).isEqualTo(bytes);
            }
        }
    }
}
