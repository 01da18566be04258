package io.forelog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.testkit.Place;
import io.forelog.testkit.SimulatedDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Segments that an archive has lost, and the way back of offloaded records. */
class LastCopyTest {
    private final Tiers tiers = new Tiers();

    private void loseASegmentOfTheArchive() throws IOException {
        Files.delete(Tiers.segments(tiers.remote).get(2));
    }

    @Test
    void missingSegmentIsShippedAgainBeforeItsLocalCopyGoes() throws IOException {
        tiers.filled(200);
        loseASegmentOfTheArchive();
        tiers.archive = tiers.archive.withLocalBytes(0);

        assertThat(tiers.ship().localSequence()).isEqualTo(200);

        assertThat(Tiers.all(tiers.local, tiers.linked())).isEqualTo(Tiers.range(0, 200));
        assertThat(Operations.verify(Location.of(tiers.local), tiers.linked()).isIntact())
                .isTrue();
    }

    @Test
    void localCopyStaysWhereItCannotBeShippedAgainAndShippingGoesOn() throws IOException {
        try (Forelog log = tiers.open()) {
            Tiers.append(log, 200);
        }
        tiers.options = tiers.options.withSegmentSize(1 << 20);
        tiers.archive = Archive.at(tiers.remoteDisk.path("/large")).withLocalBytes(15_000);
        ArchiveOperations.detach(Location.of(tiers.local), Options.defaults().withArchive(Archive.at(tiers.remote)));
        long local = tiers.ship().localSequence();
        tiers.filled(1);
        try (Forelog log = tiers.open()) {
            log.truncateFrom(200);
        }
        Files.delete(Tiers.segments(tiers.remoteDisk.path("/large")).get(0));

        tiers.archive = tiers.archive.withLocalBytes(0);
        try (Forelog log = tiers.open()) {
            Tiers.append(log, 10);
            Tiers.await(log);
        }

        try (LogView log = tiers.view()) {
            assertThat(log.stats().backgroundFailures().get("offloading")).contains("The local copy stays");
            assertThat(Tiers.sequences(log.reader(local))).isEqualTo(Tiers.range(local, 210));
        }
    }

    @Test
    void fullLogOffloadsNothingWhileItsArchiveCannotBeLookedAt() throws Exception {
        tiers.options = tiers.options.withSizeCap(32 << 10);
        try (Forelog log = tiers.filled(60).open()) {
            Tiers.await(log);
            tiers.outage(true);
            assertThatThrownBy(() -> Tiers.append(log, 1000))
                    .isInstanceOf(LogFullException.class)
                    .hasMessageContaining("archive");
            // The first refusal may come while shipping is about to report the cause.
            while (log.archiveStats().orElseThrow().lastError().isEmpty()) {
                Thread.sleep(1);
            }
            assertThatThrownBy(() -> Tiers.append(log, 1)).hasMessageContaining("network is down");
            assertThat(log.archiveStats().orElseThrow().localSequence()).isZero();
        }
    }

    @Test
    void logAndRestoreTellOfAMissingSegment() throws IOException {
        tiers.filled(200);
        loseASegmentOfTheArchive();
        Location elsewhere = Location.of(tiers.localDisk.path("/elsewhere"));

        try (LogView log = tiers.view()) {
            assertThat(log.missingSegments()).isEmpty();
            assertThat(log.missingArchiveSegments()).singleElement().asString().contains("missing");
        }
        assertThatThrownBy(() -> ArchiveOperations.restore(elsewhere, tiers.linked(), false))
                .isInstanceOf(CorruptLogException.class)
                .hasMessageContaining("--force");
        assertThat(tiers.ship().archivedSequence())
                .as("the log is not shut out")
                .isEqualTo(200);
        assertThat(ArchiveOperations.restore(elsewhere, tiers.linked(), true).archivedSequence())
                .isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(longs = {Long.MAX_VALUE, 10_000})
    void restoredLogBecomesLocalAgainUpToItsLocalBytes(long localBytes) throws IOException {
        tiers.filled(300);
        Background background = new Background();
        Options options = background
                .in(tiers.options)
                .withArchive(tiers.archive.withRestore(true).withLocalBytes(localBytes));
        Path elsewhere = tiers.localDisk.path("/elsewhere");
        try (Forelog log = Forelog.open(elsewhere, options)) {
            assertThat(log.archiveStats().orElseThrow().localSequence()).isEqualTo(300);
            Tiers.append(log, 5);
            background.tick();
            tiers.outage(true);

            long local = log.archiveStats().orElseThrow().localSequence();
            assertThat(log.stats().bytes()).isBetween(Math.min(localBytes - 2500, 30_000), localBytes);
            assertThat(local == 0).isEqualTo(localBytes == Long.MAX_VALUE);
            assertThat(Tiers.sequences(log.reader(local))).isEqualTo(Tiers.range(local, 305));
            tiers.outage(false);
        }
        assertThat(Operations.verify(Location.of(elsewhere), options).isIntact())
                .isTrue();
    }

    @Test
    void downloadLeavesRoomForAppends() throws IOException {
        tiers.filled(1000);
        Tiers heir = new Tiers(new SimulatedDisk(3), tiers.remoteDisk);
        heir.localDisk.setCapacity(100 << 10);
        ArchiveOperations.restore(Location.of(heir.local), heir.linked(), false);

        assertThatThrownBy(() -> ArchiveOperations.download(Location.of(heir.local), heir.linked()))
                .isInstanceOf(LogFullException.class)
                .hasMessageContaining("too little room");

        try (Forelog log = heir.open()) {
            Tiers.append(log, 50);
            assertThat(log.archiveStats().orElseThrow().localSequence()).isBetween(1L, 999L);
            assertThat(Tiers.all(log)).hasSize(1050);
        }
    }

    @Test
    void ringThatHasDownloadedGoesRoundAgain() throws IOException {
        tiers.options = tiers.options.withSegmentSize(1 << 20);
        tiers.filled(1);
        try (Forelog log = tiers.open()) {
            for (int i = 0; i < 3000; i++) {
                log.write(new byte[1000]);
            }
        }
        Place ring = Rig.RING.on(Rig.RING.newDisk(1));
        Options options = ring.in(tiers.linked()).withFullWait(Tiers.LONG);
        Archives.restore(Place.LOCATION, options);
        assertThat(Archives.download(Place.LOCATION, options)).isPositive();

        try (Forelog log = Forelog.open(Place.LOCATION, options)) {
            for (int i = 0; i < 5000; i++) {
                log.write(new byte[1000]);
            }
            assertThat(log.sync()).isEqualTo(8001);
            try (Stream<StoredRecord> records = log.records(0)) {
                assertThat(records.count()).isEqualTo(8001);
            }
        }
        assertThat(Forelog.verify(Place.LOCATION, options).isIntact()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"false,0", "true,0", "false,15", "true,15"})
    void lastSegmentOfTheArchiveThatIsDamagedOrMissingStopsNoShipping(boolean missing, long trimmed)
            throws IOException {
        try (Forelog log = tiers.open()) {
            Tiers.append(log, 10);
        }
        Path last = Tiers.segments(tiers.remote).get(0);
        if (missing) {
            Files.delete(last);
        } else {
            byte[] bytes = Files.readAllBytes(last);
            bytes[300] ^= 1;
            Files.write(last, bytes);
        }

        try (Forelog log = tiers.open()) {
            Tiers.append(log, 10);
            log.trimBefore(trimmed);
        }

        assertThat(Tiers.all(tiers.remote, tiers.options)).isEqualTo(Tiers.range(trimmed, 20));
        assertThat(Operations.verify(Location.of(tiers.local), tiers.linked()).isIntact())
                .isTrue();
    }
}
