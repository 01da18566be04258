package io.forelog.pekko;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.ConfigUtil;
import io.forelog.Compression;
import io.forelog.FencedException;
import io.forelog.LogException;
import io.forelog.LogFullException;
import io.forelog.LogLockedException;
import io.forelog.LogStats;
import io.forelog.pekko.Systems.Entity;
import io.forelog.storage.directory.DirectoryStorage;
import io.forelog.streams.SharedLog;
import io.forelog.testkit.Place;
import io.forelog.testkit.SimulatedDisk;
import java.io.IOException;
import java.io.NotSerializableException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.persistence.DeleteMessagesSuccess;
import org.apache.pekko.persistence.DeleteSnapshotSuccess;
import org.apache.pekko.persistence.SaveSnapshotFailure;
import org.apache.pekko.persistence.SaveSnapshotSuccess;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;
import org.apache.pekko.persistence.query.EventEnvelope;
import org.apache.pekko.persistence.query.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class JournalTest {
    private final SimulatedDisk disk = new SimulatedDisk(1);

    @TempDir
    Path directory;

    private static Systems on(SimulatedDisk simulated, String settings) {
        Place place = () -> new DirectoryStorage(simulated.path("/log"));
        return new Systems(Place.LOCATION, settings, place::in);
    }

    private void failWrites() {
        disk.intercept((operation, path, bytes) -> {
            if (operation == SimulatedDisk.Operation.WRITE) {
                throw new IOException("Input/output error");
            }
        });
    }

    private static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    @Test
    void eventThatCannotBeSerializedOrIsTooLargeIsRejectedAloneAndLeavesAGap() {
        try (Systems systems = on(disk, "forelog.options.batch-limit = 64KiB")) {
            Entity entity = systems.entity("a");
            assertThat(entity.persist(new Object())).isInstanceOf(NotSerializableException.class);
            assertThat(entity.persist("two")).isEqualTo("two");
            assertThat((Throwable) entity.persist(new byte[70_000], "t")).hasMessageContaining("batch limit");
            assertThat(entity.persistAll("four", new Object())).isInstanceOf(NotSerializableException.class);
            assertThat(entity.answer()).isInstanceOf(NotSerializableException.class);
            assertThat(entity.persist("six", "t")).isEqualTo("six");
            try (Systems after = on(disk.afterPowerLoss(), "")) {
                assertThat(after.entity("a").recovered).containsExactly("two", "six");
                assertThat(after.entity("a").highest).isEqualTo(6);
                assertThat(after.all(after.queries().currentPersistenceIds())).containsExactly("a");
                assertThat(after.all(after.queries().currentEventsByTag("t", Offset.noOffset())))
                        .extracting(EventEnvelope::sequenceNr)
                        .containsExactly(6L);
            }
        }
    }

    @Test
    void entityWhoseEventsAreDeletedKeepsItsNumberAndLeavesNoByteAfterAPurge() throws IOException {
        try (Systems systems = new Systems(directory, "")) {
            Entity entity = systems.entity("a");
            entity.persistAll("secret one", "secret two");
            entity.run(actor -> actor.saveSnapshot("secret state"));
            assertThat(entity.run(actor -> actor.deleteMessages(2))).isInstanceOf(DeleteMessagesSuccess.class);
            entity.run(actor -> actor.deleteSnapshots(SnapshotSelectionCriteria.latest()));
            systems.store().log().purge();
        }
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                assertThat(Files.readString(file, ISO_8859_1)).doesNotContain("secret");
            }
        }
        try (Systems systems = new Systems(directory, "")) {
            Entity entity = systems.entity("a");
            assertThat(entity.recovered).isEmpty();
            assertThat(entity.highest).isEqualTo(2);
            assertThat(entity.persist("three")).isEqualTo("three");
        }
    }

    @Test
    void recoveryCountsTheWriteThatTheLastLifeLeftUnderWay() {
        try (Systems systems = on(disk, "")) {
            Entity first = systems.entity("a");
            first.persist("one");
            Semaphore syncing = new Semaphore(0);
            Semaphore released = new Semaphore(0);
            disk.intercept((operation, path, bytes) -> {
                if (operation == SimulatedDisk.Operation.WRITE) {
                    disk.intercept((any, file, length) -> {});
                    syncing.release();
                    released.acquireUninterruptibly();
                }
            });
            first.tell(actor -> actor.persistAsync("two", event -> {}));
            syncing.acquireUninterruptibly();
            first.stop();
            systems.system
                    .scheduler()
                    .scheduleOnce(Duration.ofMillis(300), (Runnable) released::release, systems.system.dispatcher());
            assertThat(systems.entity("a").recovered).containsExactly("one", "two");
        }
    }

    @Test
    void handlersOfEventsThatOverlapRunInOrder() {
        try (Systems systems = on(disk, "")) {
            Entity entity = systems.entity("a");
            for (int i = 0; i < 20_000; i++) {
                int number = i;
                entity.tell(actor -> {
                    actor.persistAsync(number, stored -> actor.getSelf().tell(stored == number, ActorRef.noSender()));
                    actor.deferAsync("later", deferred -> {});
                });
            }
            assertThat(Stream.generate(entity::answer).limit(20_000)).containsOnly(true);
        }
    }

    @Test
    void secondActorUnderOneIdOverwritesNothing() {
        try (Systems systems = on(disk, "")) {
            Entity one = systems.entity("a");
            Entity other = systems.entity("a");
            one.persist("first");
            assertThat((Throwable) other.persist("second")).hasMessageContaining("second actor");
            other.stopped.join();
            assertThat(systems.entity("a").recovered).containsExactly("first");
        }
    }

    @Test
    void failedLogStopsTheActorAndTheNextRecoveryOpensItAgain() {
        try (Systems systems = on(disk, "")) {
            Entity entity = systems.entity("a");
            Entity idle = systems.entity("b");
            entity.persist("one");
            failWrites();
            assertThat((Throwable) entity.persist("two"))
                    .isInstanceOf(LogException.class)
                    .hasMessageContaining("Input/output error");
            entity.stopped.join();
            assertThat(idle.persist("one")).isInstanceOf(LogException.class);
            idle.stopped.join();
            disk.intercept((operation, path, bytes) -> {});

            Entity again = systems.entity("a");
            assertThat(again.recovered).containsExactly("one");
            assertThat(again.persist("three")).isEqualTo("three");
        }
    }

    @Test
    void actorThatHasOutlivedALossOfItsEventsWritesNoneOverTheHole() throws IOException {
        AtomicReference<SimulatedDisk> mounted = new AtomicReference<>(disk);
        Place place = () -> new DirectoryStorage(mounted.get().path("/log"));
        try (Systems systems = new Systems(Place.LOCATION, "", place::in)) {
            Entity idle = systems.entity("idle");
            idle.persist("one");
            mounted.set(disk.afterPowerLoss());
            idle.persist("two");
            failWrites();
            assertThat(systems.entity("other").persist("any")).isInstanceOf(LogException.class);
            assertThat(systems.entity("other").failure).isNull();

            assertThat((Throwable) idle.persist("three")).hasMessageContaining("Start its actor again");
            Entity again = systems.entity("idle");
            assertThat(again.recovered).containsExactly("one");
            assertThat(again.persist(new Object())).isInstanceOf(NotSerializableException.class);
            assertThat(again.persist("after a gap")).isEqualTo("after a gap");
        }
    }

    @Test
    void snapshotThatDoesNotFitLeavesRoomForEvents() {
        try (Systems systems = on(disk, "forelog.options { size-cap = 1MiB, segment-size = 64KiB }")) {
            Entity entity = systems.entity("a");
            entity.persist("one");
            entity.run(actor -> actor.saveSnapshot("small"));
            assertThat(entity.run(actor -> actor.saveSnapshot(noise(2_000_000))))
                    .isInstanceOf(SaveSnapshotFailure.class);
            assertThat(systems.entity("b").persist(noise(100_000))).isInstanceOf(byte[].class);
        }
    }

    @Test
    void logThatWasTakenAwayIsNotOpenedAgain() throws IOException {
        Path log = directory.resolve("log");
        try (Systems systems = new Systems(log, "")) {
            Entity entity = systems.entity("a");
            entity.persist("one");
            Files.move(log, directory.resolve("moved"));
            Object answer;
            do {
                answer = entity.persist("more");
            } while (answer.equals("more"));
            assertThat(answer).isInstanceOf(FencedException.class);
            assertThat(systems.entity("a").failure).isInstanceOf(FencedException.class);
            assertThatThrownBy(() -> systems.all(systems.queries().currentPersistenceIds()))
                    .hasCauseInstanceOf(FencedException.class);
            assertThat(log).doesNotExist();
        }
    }

    @Test
    void fullLogFailsTheWriteAndTakesADeletion() {
        try (Systems systems = on(disk, "forelog.options { size-cap = 1MiB, segment-size = 64KiB, full-wait = 0 }")) {
            Entity entity = systems.entity("a");
            Object answer;
            do {
                answer = entity.persist(noise(20_000));
            } while (answer instanceof byte[]);
            assertThat(answer).isInstanceOf(LogFullException.class);
            Entity again = systems.entity("a");
            again.run(actor -> actor.deleteMessages(again.highest));
            assertThat(again.persist(noise(20_000))).isInstanceOf(byte[].class);
        }
    }

    @Test
    void snapshotMayPassTheBatchLimitAndACrashLeavesTheOldOneOrTheNew() throws IOException {
        String settings = "forelog.options { batch-limit = 16KiB, buffer-size = 64KiB }";
        List<SimulatedDisk> crashes = new CopyOnWriteArrayList<>();
        try (Systems systems = on(disk, settings)) {
            Entity entity = systems.entity("a");
            entity.persist("one");
            assertThat(entity.run(actor -> actor.saveSnapshot(noise(50_000)))).isInstanceOf(SaveSnapshotSuccess.class);
            disk.intercept((operation, path, bytes) -> {
                if (operation == SimulatedDisk.Operation.SYNC && crashes.size() < 3) {
                    crashes.add(disk.afterKill());
                }
            });
            entity.run(actor -> actor.saveSnapshot(noise(300_000)));
            disk.intercept((operation, path, bytes) -> {});
            assertThat(systems.entity("a").recovered).containsExactly(noise(300_000));
        }
        assertThat(crashes).hasSize(3);
        for (SimulatedDisk left : crashes) {
            try (Systems systems = on(left, settings)) {
                Entity entity = systems.entity("a");
                assertThat(entity.recovered).containsExactly(noise(50_000));
                entity.run(actor -> actor.saveSnapshot("small"));
                assertThat(systems.entity("a").recovered).containsExactly("small");
                assertThat(systems.store().log().stats().liveBytes()).isLessThan(2000);
            }
        }
    }

    @Test
    void snapshotsAreDeletedOneByOneInAnyOrder() {
        try (Systems systems = on(disk, "")) {
            Entity entity = systems.entity("a");
            for (int number = 1; number <= 4; number++) {
                entity.persist("event " + number);
                entity.run(actor -> actor.saveSnapshot("state " + actor.lastSequenceNr()));
            }
            assertThat(entity.run(actor -> actor.deleteSnapshot(3))).isInstanceOf(DeleteSnapshotSuccess.class);
            assertThat(systems.entity("a").recovered).containsExactly("state 4");
            entity.run(actor -> actor.deleteSnapshot(4));
            entity.run(actor -> actor.deleteSnapshot(1));
            assertThat(systems.entity("a").recovered).containsExactly("state 2", "event 3", "event 4");
        }
    }

    @Test
    void idsAndTagsMayBeLongAndOdd() {
        List<String> ids = List.of("é".repeat(500) + "1", "é".repeat(500) + "2", "../a b\n", "ids");
        try (Systems systems = on(disk, "")) {
            for (String id : ids) {
                Entity entity = systems.entity(id);
                entity.persist(id, id);
                entity.run(actor -> actor.saveSnapshot("state of " + id));
            }
            for (String id : ids) {
                assertThat(systems.entity(id).recovered).containsExactly("state of " + id);
                assertThat(systems.all(systems.queries().currentEventsByTag(id, Offset.noOffset())))
                        .extracting(EventEnvelope::persistenceId)
                        .containsExactly(id);
            }
            assertThat(systems.all(systems.queries().currentPersistenceIds())).isEqualTo(ids);
            assertThat(systems.entity("\ud800").failure).hasMessageContaining("surrogate");
        }
    }

    @Test
    void codecKeyAndArchiveComeFromTheConfigurationAndARestoreHasAll() throws IOException {
        Path keys = Files.writeString(
                directory.resolve("keys"), "1 " + Base64.getEncoder().encodeToString(noise(32)) + "\n");
        String settings = "forelog.options { compression = zstd, key-file = %s, archive = %s }\n"
                .formatted(
                        ConfigUtil.quoteString(keys.toString()),
                        ConfigUtil.quoteString(directory.resolve("archive").toString()));
        try (Systems systems = new Systems("ring:" + directory.resolve("ring") + "?capacity=16MiB", settings)) {
            Entity entity = systems.entity("a");
            entity.persist("one", "t");
            entity.run(actor -> actor.saveSnapshot(noise(200_000)));
            entity.persist("two", "t");
            LogStats stats = systems.store().log().stats().log();
            assertThat(stats.encrypted()).isTrue();
            assertThat(stats.compressions()).containsExactly(Compression.ZSTD);
        }
        try (Systems systems =
                new Systems(directory.resolve("restored"), settings + "forelog.options.archive-restore = on")) {
            assertThat(systems.entity("a").recovered).containsExactly(noise(200_000), "two");
            assertThat((Throwable) systems.entity("a").persist("three")).hasMessageContaining("acceptLoss");
            systems.store().log().acceptLoss();
            systems.entity("a").persist("three", "t");
            assertThat(systems.all(systems.queries().currentEventsByTag("t", Offset.sequence(1))))
                    .extracting(EventEnvelope::event)
                    .containsExactly("two", "three");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "forelog.options.segmnt-size = 1MiB, segment-size",
        "forelog.options.retention-age = 7d, retention",
        "forelog.options.retention-records = 5, retention",
        "forelog.options.full-wait = forever, holds up the deletions",
        "forelog.read-only = on, only run queries"
    })
    void settingThatMakesNoSenseFailsTheRecoveryWithItsCause(String setting, String words) throws IOException {
        SharedLog.open(directory).close();
        try (Systems systems = new Systems(directory, setting)) {
            assertThat(systems.entity("a").failure).hasMessageContaining(words);
        }
    }

    @Test
    void missingLocationAndASecondOwnerAreNamed() throws IOException {
        try (Systems nowhere = new Systems("", "");
                SharedLog owner = SharedLog.open(directory);
                Systems second = new Systems(directory, "")) {
            assertThatThrownBy(nowhere.store()::log).hasMessageContaining("forelog.location");
            assertThat(second.entity("a").failure).isInstanceOf(LogLockedException.class);
            assertThat(owner.streams()).isEmpty();
        }
    }

    @Test
    void manualsConfigurationWorks() throws IOException {
        String settings = Files.readString(Path.of("../../docs/pekko.md"))
                .replaceFirst("(?s).*```hocon(.*?)```.*", "$1")
                .replace(
                        "\"/mnt/backup/bank\"",
                        ConfigUtil.quoteString(directory.resolve("archive").toString()));
        try (Systems systems = new Systems(directory.resolve("bank"), settings)) {
            assertThat(systems.entity("a").persist("one")).isEqualTo("one");
            assertThat(systems.store().log().awaitArchived(Duration.ofMinutes(1)))
                    .isTrue();
        }
    }
}
