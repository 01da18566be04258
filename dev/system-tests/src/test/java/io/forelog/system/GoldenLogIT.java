package io.forelog.system;

import static io.forelog.system.GoldenFacts.LOSS_MARK;
import static io.forelog.system.GoldenFacts.PAST;
import static io.forelog.system.GoldenFacts.STORED;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.Archives;
import io.forelog.Forelog;
import io.forelog.LogBatch;
import io.forelog.LogView;
import io.forelog.NoSuchLogException;
import io.forelog.Options;
import io.forelog.Verification;
import io.forelog.servers.S3Server;
import io.forelog.streams.Changes;
import io.forelog.streams.SharedLog;
import io.forelog.system.GoldenFiles.Place;
import io.forelog.system.GoldenFiles.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import software.amazon.awssdk.services.s3.S3Client;

/** Holds this build to the logs that earlier ones have stored. The README beside them says what each has. */
class GoldenLogIT {
    private static final Path GOLDEN = Path.of("src/test/resources/golden");
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @SuppressWarnings("UnnecessaryLambda")
    private static final Predicate<String> ALL = name -> true;

    private static final Predicate<String> KEPT_BY_AN_OWNER = name -> !name.startsWith(STORED);
    private static final Predicate<String> KEPT_BY_A_RESTORE = KEPT_BY_AN_OWNER.and(name -> !name.startsWith(PAST));

    private static S3Client s3;

    @TempDir
    Path directory;

    private Place log;
    private Place archive;
    private GoldenFacts expected;
    private Map<String, byte[]> texts;
    private Options options;

    @BeforeAll
    static void makeBucket() throws IOException {
        s3 = S3Server.client(Servers.s3("s3proxy").endpoint());
        s3.createBucket(request -> request.bucket(GoldenFiles.BUCKET));
    }

    @AfterAll
    static void closeClient() {
        s3.close();
    }

    private static List<String[]> table() throws IOException {
        return Files.readAllLines(GOLDEN.resolve("logs.csv")).stream()
                .map(row -> row.split(", ?", -1))
                .toList();
    }

    /** Outside the profile {@code full}, of the logs that need a server only the crashed ones with the longest past. */
    static Stream<Arguments> sample() throws IOException {
        return table().stream()
                .filter(row -> Boolean.getBoolean("forelog.full")
                        || Stream.of(row).noneMatch(cell -> cell.equals("S3") || cell.equals("HDFS"))
                        || row[0].matches(".*/(plain|archived)-.*-crashed"))
                .map(row -> Arguments.of(row[0], row[1], row[2].isEmpty() ? null : row[2]));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("sample")
    void opensWholeTakesAppendsAndRestores(String name, Storage storage, Storage archiveStorage) throws IOException {
        unpack(name, storage, archiveStorage);
        verify(log);
        GoldenFacts.ofView(log, isShared(), options).requireSameAs(expected, "a view", ALL);
        if (texts.containsKey("archive.txt")) {
            checkArchiveAlone(name);
        }

        checkOwnerAndAppend(log, expected);
        GoldenFacts.ofOwner(log, isShared(), options).requireSameAs(expected, "the next owner", KEPT_BY_AN_OWNER);
        GoldenFacts.ofView(log, isShared(), options)
                .requireSameAs(expected, "a view after the append", KEPT_BY_AN_OWNER);
        verify(log);
        if (expected.get(STORED + "archived") != null) {
            GoldenFacts.ofView(restore("later"), isShared(), options)
                    .requireSameAs(expected, "a restore after the append", KEPT_BY_A_RESTORE);
        }
    }

    /** As after the loss of the log's disk, before this build has touched the archive. */
    private void checkArchiveAlone(String name) throws IOException {
        Options unlinked = archive.reachedBy(usual(2030));
        // Format 1's release counted the log's commits among an archive's holds, though they hold nothing there. Each
        // is a fact by itself too.
        GoldenFacts.ofView(archive, isShared(), unlinked)
                .requireSameAs(
                        GoldenFacts.parse(texts.get("archive.txt")),
                        "a view of the archive",
                        fact -> !fact.equals("holds"));
        GoldenFacts facts = GoldenFacts.parse(texts.get("restored.txt"));
        Place restored = restore("restored");
        checkOwnerAndAppend(restored, facts);
        GoldenFacts.ofView(restored, isShared(), options)
                .requireSameAs(facts, "the restored log after the append", KEPT_BY_AN_OWNER);
        archive.fill(GoldenFiles.unzip(GOLDEN.resolve(name + "-archive.zip")));
    }

    /** The trims were in 2024 and in 2027, and the history is ten years long. */
    @ParameterizedTest
    @CsvSource({"2033, 0", "2036, 4", "2039, 10"})
    void movedArchiveExpiresItsHistoryByTheStoredTimes(int year, long expired) throws IOException {
        unpack("v1-0d0daad/archived-directory-directory-clean", Storage.DIRECTORY, Storage.DIRECTORY);
        Place moved = log.files().place(Storage.DIRECTORY, "moved");
        moved.fill(archive.read());
        assertThat(Archives.ship(log.location(), moved.asArchiveIn(usual(year))).historySequence())
                .isEqualTo((1L << 33) + expired);
    }

    /** Its records have timestamps of 2023, and the second half was written in 2026. */
    @Test
    void retentionGoesByTheStoredWriteTimes() throws IOException {
        unpack("v2/paged-directory-clean", Storage.DIRECTORY, null);
        try (Forelog owner = Forelog.open(log.location(), usual(2027).withRetentionAge(Duration.ofDays(730)))) {
            owner.applyRetention();
            assertThat(owner.firstSequence()).isEqualTo(owner.nextSequence() / 2);
        }
    }

    @Test
    void everySectionOfTheFormatIsInSomeLog() throws IOException {
        List<String> sections = Pattern.compile("`([A-Z]{4})`")
                .matcher(Files.readString(Path.of("../../docs/format.md")))
                .results()
                .map(name -> name.group(1))
                .filter(name -> !name.equals("NOTE"))
                .distinct()
                .toList();
        StringBuilder roots = new StringBuilder();
        try (Stream<Path> zips = Files.list(GOLDEN.resolve("v2"))) {
            for (Path zip : zips.toList()) {
                GoldenFiles.unzip(zip)
                        .forEach((name, bytes) -> roots.append(
                                name.matches("manifest.value|values/manifest") ? new String(bytes, ISO_8859_1) : ""));
            }
        }
        assertThat(sections).contains("SEGS").allMatch(name -> roots.indexOf(name) >= 0);
    }

    @ParameterizedTest
    @MethodSource("deleted")
    void deletedLogStaysDeleted(String name, Storage storage) throws IOException {
        log = new GoldenFiles(directory, s3).place(storage, "log");
        log.fill(GoldenFiles.unzip(GOLDEN.resolve(name + ".zip")));
        options = log.reachedBy(Options.defaults());
        assertThatThrownBy(() -> Forelog.openView(log.location(), options).close())
                .isInstanceOf(NoSuchLogException.class);
        try (Forelog created = Forelog.open(log.location(), options)) {
            assertThat(created.recovery().created()).isTrue();
            assertThat(created.stats().epoch()).isGreaterThan(storage == Storage.RING ? 0 : 2);
            assertThat(created.cursors()).isEmpty();
            created.append(new byte[] {7});
        }
        try (LogView view = Forelog.openView(log.location(), options)) {
            assertThat(view.nextSequence()).isEqualTo(1);
            assertThat(view.read(0).value()).containsExactly(7);
        }
    }

    static Stream<Arguments> deleted() {
        return Stream.of("v1-0d0daad", "v2")
                .flatMap(set -> Stream.of(Storage.RING, Storage.S3, Storage.HDFS)
                        .map(storage -> Arguments.of(
                                set + "/deleted-" + storage.name().toLowerCase(Locale.ROOT) + "-clean", storage)));
    }

    @Test
    void everyZipIsTested() throws IOException {
        List<String> tested = new ArrayList<>();
        table().forEach(row -> tested.add(row[0]));
        deleted().forEach(row -> tested.add((String) row.get()[0]));
        try (Stream<Path> files = Files.walk(GOLDEN)) {
            assertThat(files.map(file -> file.getParent().getFileName() + "/" + file.getFileName())
                            .filter(name -> name.endsWith(".zip"))
                            .map(name -> name.replaceFirst("(-log|-archive|-expected)?\\.zip$", "")))
                    .hasSameElementsAs(tested);
        }
    }

    private void unpack(String name, Storage storage, Storage archiveStorage) throws IOException {
        GoldenFiles files = new GoldenFiles(directory, s3);
        texts = GoldenFiles.unzip(GOLDEN.resolve(name + "-expected.zip"));
        expected = GoldenFacts.parse(texts.get("log.txt"));
        log = files.place(storage, "log");
        log.fill(GoldenFiles.unzip(GOLDEN.resolve(name + (archiveStorage == null ? ".zip" : "-log.zip"))));
        options = log.reachedBy(usual(2030));
        if (archiveStorage != null) {
            archive = files.place(archiveStorage, GoldenFiles.ARCHIVE);
            archive.fill(GoldenFiles.unzip(GOLDEN.resolve(name + "-archive.zip")));
            options = archive.asArchiveIn(options);
        }
    }

    /** Logs store times, so the test sets the date. */
    private Options usual(int year) {
        Duration ahead = Duration.between(Instant.now(), Instant.parse(year + "-01-01T00:00:00Z"));
        Options usual = Options.defaults().withTakeOver(true).withClock(Clock.offset(Clock.systemUTC(), ahead));
        return expected.is("encrypted") ? usual.withEncryption(GoldenFiles.keysUpTo(300)) : usual;
    }

    private boolean isShared() {
        return expected.is("shared");
    }

    private void verify(Place place) throws IOException {
        Verification found =
                isShared() ? SharedLog.verify(place.location(), options) : Forelog.verify(place.location(), options);
        assertThat(found.damage()).isEmpty();
    }

    private Place restore(String name) throws IOException {
        Place target = log.files().place(Storage.DIRECTORY, name);
        Archives.restore(target.location(), archive.restoredBy(options));
        return target;
    }

    /** Appends to the log, or to each of its streams, and to the facts. */
    private void checkOwnerAndAppend(Place place, GoldenFacts facts) throws IOException {
        if (!isShared()) {
            try (Forelog owner = Forelog.open(place.location(), options)) {
                assertThat(owner.recovery().closedCleanly()).isEqualTo(facts.is(STORED + "closed"));
                GoldenFacts.of(owner).requireSameAs(facts, "the owner of " + place.name(), KEPT_BY_AN_OWNER);
                owner.append(nextRecord(facts, ""));
                if (owner.archiveStats().isPresent()) {
                    assertThat(owner.awaitArchived(owner.nextSequence(), PATIENCE))
                            .isTrue();
                }
            }
            return;
        }
        try (SharedLog owner = SharedLog.open(place.location(), options)) {
            assertThat(owner.recovery().closedCleanly()).isEqualTo(facts.is(STORED + "closed"));
            GoldenFacts.of(owner).requireSameAs(facts, "the owner of " + place.name(), KEPT_BY_AN_OWNER);
            owner.acceptLoss();
            facts.put(LOSS_MARK, false);
            Changes changes = new Changes();
            for (String stream : owner.streams()) {
                changes.add(stream, nextRecord(facts, GoldenFacts.prefix(stream)));
            }
            // A new stream must not get the number of one that was dropped.
            facts.put(GoldenFacts.prefix("new") + "first", 0);
            facts.put(GoldenFacts.prefix("new") + "next", 0);
            owner.apply(changes.add("new", nextRecord(facts, GoldenFacts.prefix("new"))));
            if (owner.archiveStats().isPresent()) {
                assertThat(owner.awaitArchived(PATIENCE)).isTrue();
            }
        }
    }

    private static LogBatch nextRecord(GoldenFacts facts, String prefix) {
        long sequence = Long.parseLong(facts.get(prefix + "next"));
        long timestamp = 1_890_000_000_000L;
        byte[] key = "new key".getBytes(UTF_8);
        byte[] value = (prefix + "new value").getBytes(UTF_8);
        facts.put(prefix + "record " + sequence, GoldenFacts.record(timestamp, key, value, List.of()));
        facts.put(prefix + "next", sequence + 1);
        return new LogBatch().add(key, value, timestamp);
    }
}
