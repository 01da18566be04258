package io.forelog.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.Archive;
import io.forelog.ArchiveStats;
import io.forelog.Archives;
import io.forelog.Forelog;
import io.forelog.KeyRing;
import io.forelog.LogException;
import io.forelog.LogKeyException;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.testkit.SimulatedDisk;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A shared log beside an archive that is away, lost or cleaned. Any call to an archive that is away fails a test. */
class ArchiveTest {
    private static final int STREAMS = 50;

    private final SimulatedDisk far = new SimulatedDisk(2);
    private final AtomicLong fetched = new AtomicLong();
    private Archive archive =
            Archive.at(far.path("/archive")).withLocalBytes(8192).withRestore(true);
    private Host host = newHost();

    private Host newHost() {
        return Host.withDirectory(1, Options.defaults().withSegmentSize(4096).withArchive(archive));
    }

    private void fill(SharedLog log, int records) throws LogException {
        for (int i = 0; i < records; i++) {
            log.apply(new Changes().add("s" + i % STREAMS, new byte[200]).put("s" + i % STREAMS, "vote", new byte[8]));
            if (i % 20 == 0) {
                host.background.tick();
            }
        }
        host.background.tick();
    }

    private void breakTheArchive() {
        far.intercept((operation, path, bytes) -> {
            throw new IOException("the host is down");
        });
    }

    private static void assertHasAllVotes(SharedLogView log) throws LogException {
        assertThat(log.streams())
                .hasSize(STREAMS)
                .allSatisfy(name ->
                        assertThat(log.stream(name).get("vote")).as(name).hasSize(8));
    }

    @Test
    void opensChangesAndClosesWithoutReadingItsArchiveWhereverItWasKilled() throws IOException {
        List<SimulatedDisk> killed = new ArrayList<>();
        try (SharedLog log = host.open()) {
            fill(log, 600);
            for (int i = 0; i < 10; i++) {
                fill(log, 17);
                killed.add(host.disk.afterKill());
            }
            assertThat(log.archiveStats().orElseThrow().localSequence()).isGreaterThan(1000);
        }
        List<Path> read = new ArrayList<>();
        far.intercept((operation, path, bytes) -> {
            // Shipping asks for the manifest, and so does a reader.
            if (Arrays.stream(new Throwable().getStackTrace())
                    .anyMatch(call -> call.getClassName().endsWith("TieredSegments"))) {
                read.add(path);
            }
            throw new IOException("the host is down");
        });
        for (SimulatedDisk disk : killed) {
            host = host.on(disk);
            try (SharedLog log = host.open()) {
                assertHasAllVotes(log);
                log.stream("s0").trimBefore(2);
                fill(log, 100);
                assertThat(log.stats().streams()).isEqualTo(STREAMS);
                assertThat(log.backgroundFailures()).containsOnlyKeys("shipping");
            }
        }
        assertThat(read).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void restoredLogKeepsItsNamesAndValuesWhenTheArchiveIsLostAtOnce(boolean byCommand) throws IOException {
        try (SharedLog log = host.open()) {
            fill(log, 300);
        }
        host = newHost();
        if (byCommand) {
            Archives.restore(Host.LOG, host.options());
        } else {
            host.open();
            host = host.on(host.disk.afterPowerLoss());
        }
        breakTheArchive();

        try (SharedLog log = host.open()) {
            assertHasAllVotes(log);
        }
        Archives.detachByForce(Host.LOG, host.options());
        try (SharedLogView log = host.view()) {
            assertHasAllVotes(log);
        }
    }

    @Test
    void shippingCommandCleansTheArchiveAroundAQuietStream() throws IOException {
        breakTheArchive();
        host.settings = Options.defaults().withSegmentSize(4096);
        try (SharedLog log = host.open()) {
            log.stream("quiet").append(Host.utf8("kept"));
        }
        far.intercept((operation, path, bytes) -> {});
        host.settings = host.settings.withArchive(archive);
        Archives.ship(Host.LOG, host.options());
        breakTheArchive();
        try (SharedLog log = host.open()) {
            for (int i = 1; i <= 1000; i++) {
                log.apply(new Changes().add("busy", new byte[200]).trimBefore("busy", i - 1));
            }
        }
        far.intercept((operation, path, bytes) -> {});

        assertThat(Archives.ship(Host.LOG, host.options()).bytes()).isLessThan(4 * 4096);

        try (SharedLogView view = SharedLog.openView(far.path("/archive"))) {
            assertThat(Host.texts(view.stream("quiet").reader(0))).containsExactly("kept");
        }
        assertThat(host.verify().damage()).isEmpty();
    }

    @Test
    void readersOfAllStreamsAndTheDownloadShareWhatTheyFetch() throws IOException {
        archive = archive.withLocalBytes(Long.MAX_VALUE);
        host = newHost();
        host.settings = host.settings.withSegmentSize(256 << 10);
        try (SharedLog log = host.open()) {
            fill(log, 3000);
        }
        far.intercept((operation, path, bytes) -> fetched.addAndGet(
                operation == SimulatedDisk.Operation.READ && path.toString().endsWith(".segment") ? bytes : 0));
        host = newHost();

        try (SharedLog log = host.open()) {
            fetched.set(0);
            for (String name : log.streams()) {
                assertThat(Host.texts(log.stream(name).reader(0))).hasSize(3000 / STREAMS);
            }
            host.background.tick();

            ArchiveStats stats = log.archiveStats().orElseThrow();
            assertThat(stats.localSequence()).isZero();
            assertThat(fetched.get()).isLessThan(stats.bytes() * 3 / 2);
        }
    }

    @Test
    void everyChangeWaitsForTheArchiveAtAMaximumLagOfZero() throws Exception {
        try (SharedLog log = SharedLog.open(
                host.disk.path("/log"), Options.defaults().withArchive(archive.withMaxLag(Duration.ZERO)))) {
            log.stream("a").put("vote", new byte[1]);
            assertThat(log.archiveStats().orElseThrow().lagRecords()).isZero();

            breakTheArchive();
            CompletableFuture<Void> set = log.applyAsync(new Changes().remove("a", "vote"));
            assertThat(log.awaitArchived(Duration.ZERO)).isFalse();
            CompletableFuture<Void> noChange = log.applyAsync(new Changes().remove("a", "vote"));
            CompletableFuture<Void> archived = log.archivedAsync();
            assertThat(List.of(set, noChange, archived)).noneMatch(CompletableFuture::isDone);

            far.intercept((operation, path, bytes) -> {});
            CompletableFuture.allOf(set, noChange, archived).get();
            assertThat(log.archiveStats().orElseThrow().lagRecords()).isZero();
        }
    }

    @Test
    void futuresThatAreGivenUpInAnOutageLeaveTheirPlaces() throws Exception {
        try (SharedLog log =
                SharedLog.open(host.disk.path("/log"), Options.defaults().withArchive(archive))) {
            log.stream("a").append(new byte[1]);
            breakTheArchive();
            log.stream("a").write(new byte[1]);
            for (int i = 0; i < 70_000; i++) {
                assertThat(log.archivedAsync().cancel(false)).isTrue();
            }
            CompletableFuture<Void> waitsInACallback = log.archivedAsync().thenRun(() -> {
                var unused = log.applyAsync(new Changes().add("a", new byte[1]));
                log.archivedAsync().join();
            });

            far.intercept((operation, path, bytes) -> {});
            assertThatThrownBy(waitsInACallback::join).hasCauseInstanceOf(IllegalStateException.class);
            log.archivedAsync().get();
            assertThat(log.archiveStats().orElseThrow().lagRecords()).isZero();
        }
    }

    @Test
    void ownerThatLacksTheKeyTakesNeitherTheLogNorItsArchive() throws IOException {
        Options keyed = Options.defaults().withArchive(archive).withEncryption(Host.KEYS);
        try (SharedLog log = SharedLog.open(host.disk.path("/log"), keyed)) {
            log.stream("a").append(new byte[1]);
        }
        List<Path> tiers = List.of(host.disk.path("/log"), far.path("/archive"));
        List<Long> before = epochsOf(tiers);

        KeyRing other = KeyRing.of(2, new SecretKeySpec(new byte[32], "AES"));
        for (Options lacking : List.of(Options.defaults().withArchive(archive), keyed.withEncryption(other))) {
            for (String place : List.of("/log", "/empty")) {
                assertThatThrownBy(() -> SharedLog.open(host.disk.path(place), lacking))
                        .isInstanceOf(LogKeyException.class)
                        .hasMessageContaining("key 1");
            }
        }
        assertThat(epochsOf(tiers)).isEqualTo(before);
    }

    private static List<Long> epochsOf(List<Path> logs) throws LogException {
        List<Long> epochs = new ArrayList<>();
        for (Path log : logs) {
            try (LogView view = Forelog.openView(log)) {
                epochs.add(view.undatedStats().epoch());
            }
        }
        return epochs;
    }

    @Test
    void noteOfAnEncryptedLogHasNoCauseThatMayNameAStream() throws IOException {
        host.settings = host.settings.withEncryption(Host.KEYS);
        try (SharedLog log = host.open();
                LogView view = Forelog.openView(Host.LOG, host.options())) {
            fill(log, 10);
            breakTheArchive();
            log.drop("s1");
            assertThatThrownBy(log::purge).hasMessageContaining("the host is down");
            host.background.tick();

            assertThat(log.backgroundFailures().get("purging")).contains("the host is down");
            assertThat(view.undatedStats().backgroundFailures().get("purging")).contains("only in the owner's warning");
        }
    }
}
