package io.forelog.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Archive;
import io.forelog.Archives;
import io.forelog.Compression;
import io.forelog.Forelog;
import io.forelog.LogBatch;
import io.forelog.LogPart;
import io.forelog.LogReader;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.StoredRecord;
import io.forelog.streams.Changes;
import io.forelog.streams.LogStreamView;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogView;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** As {@link GoldenLogIT}, for logs with an archive and for shared logs. Each set is a directory, and its archive on S3. */
class GoldenTiersAndStreamsIT extends GoldenFiles {
    private static final String ARCHIVE = "s3://bucket/archive";
    private static final int BUSY_RECORDS = 9000;

    private final Options connected = GoldenLog.OPTIONS.withProperty("s3.client", store.client());

    private static Path zip(String set, String tier) {
        return Path.of("src/test/resources/golden", set + "-" + tier + ".zip");
    }

    private void save(String set) throws IOException {
        pack("directory", "new", zip(set, "log"));
        pack("s3", "archive", zip(set, "archive"));
    }

    private String load(String set) throws IOException {
        Forelog.delete(ARCHIVE, connected);
        unpack(zip(set, "log"), "directory", "old");
        unpack(zip(set, "archive"), "s3", "archive");
        return location("directory", "old");
    }

    @ParameterizedTest
    @EnumSource(names = {"CLEAN", "TRUNCATED"})
    void offloadedLogAndItsArchiveOpenWholeAndGoOn(GoldenLog golden) throws IOException {
        String set = "v1-archived/" + golden.name().toLowerCase(Locale.ROOT);
        Archive archive = Archive.at(ARCHIVE)
                .withLocalBytes(0)
                .withHistory(Duration.ofDays(36_500))
                .withCompression(Compression.DEFLATE);
        if (isToBeWritten(zip(set, "log"))) {
            golden.write(location("directory", "new"), connected.withArchive(archive), () -> {
                Archives.ship(location("directory", "new"), connected);
                save(set);
            });
        }
        String location = load(set);
        assertThat(Forelog.verify(location, connected).damage()).isEmpty();
        long next = golden.next();
        try (LogView view = Forelog.openView(location, connected)) {
            assertThat(view.stats().archive().orElseThrow().localSequence()).isGreaterThan(GoldenLog.FIRST);
            GoldenLogIT.check(view, golden, next);
        }
        try (LogView history = Forelog.openView(ARCHIVE, connected)) {
            assertThat(history.stats().archivedLogStart()).hasValue(GoldenLog.FIRST);
            assertThat(history.read(1).value()).isEqualTo(golden.value(1));
        }
        try (Forelog log = Forelog.open(location, connected)) {
            log.append(new LogBatch().add(GoldenLog.key(next), golden.value(next), GoldenLog.timestamp(next)));
            assertThat(log.awaitArchived(next + 1, Duration.ofMinutes(1))).isTrue();
        }
        try (Forelog restored = Forelog.open(
                        location("directory", "restored"), connected.withArchive(archive.withRestore(true)));
                Stream<StoredRecord> records = restored.records(GoldenLog.FIRST)) {
            assertThat(records)
                    .hasSize((int) (next + 1 - GoldenLog.FIRST))
                    .allSatisfy(record -> assertThat(record.value()).isEqualTo(golden.value(record.sequence())));
            assertThat(restored.checkpoints()).isEqualTo(Map.of(1L, 40L, 2L, 46L));
            assertThat(restored.cursors()).isEqualTo(Map.of("Reader.1", 30L));
        }
    }

    private static byte[] utf8(String text) {
        return text.getBytes(UTF_8);
    }

    /** Each kind of change comes before a snapshot, and again after it. */
    private static void change(SharedLog shared, String round) throws IOException {
        LogBatch three = new LogBatch()
                .add(utf8("key"), utf8("zero"), 7)
                .add(utf8("key"), null, 8)
                .add(utf8("taken back"));
        shared.apply(new Changes()
                .add("cut/" + round, three)
                .put("cut/" + round, "vote", utf8("ö"))
                .put("cut/" + round, "gone", utf8("x")));
        shared.apply(new Changes()
                .truncateFrom("cut/" + round, 2)
                .add("cut/" + round, utf8("two"))
                .remove("cut/" + round, "gone"));
        shared.apply(new Changes()
                .add("reset/" + round, three)
                .reset("reset/" + round, 1L << 40)
                .add("reset/" + round, utf8("far")));
        shared.stream("dropped").append(utf8("x"));
        shared.drop("dropped");
    }

    private void writeShared(String set, Options options, boolean crashed) throws IOException {
        try (SharedLog shared = SharedLog.open(location("directory", "new"), options)) {
            change(shared, "early");
            for (int i = 0; i < BUSY_RECORDS; i++) {
                shared.stream("büsy").write(utf8("record " + i));
            }
            shared.stream("büsy").trimBefore(100);
        }
        try (SharedLog shared = SharedLog.open(location("directory", "new"), options)) {
            change(shared, "late");
            if (crashed) {
                save(set);
                return;
            }
        }
        save(set);
    }

    private static void check(SharedLogView shared) throws IOException {
        assertThat(shared.streams()).containsExactly("büsy", "cut/early", "cut/late", "reset/early", "reset/late");
        for (String round : List.of("early", "late")) {
            LogStreamView cut = shared.stream("cut/" + round);
            assertThat(cut.nextSequence()).isEqualTo(3);
            assertThat(cut.read(0))
                    .extracting(StoredRecord::key, StoredRecord::value, StoredRecord::timestamp)
                    .containsExactly(utf8("key"), utf8("zero"), 7L);
            assertThat(cut.read(1).value()).isNull();
            assertThat(cut.read(2).value()).isEqualTo(utf8("two"));
            assertThat(cut.valueNames()).containsExactly("vote");
            assertThat(cut.get("vote")).isEqualTo(utf8("ö"));
            assertThat(shared.stream("reset/" + round).firstSequence()).isEqualTo(1L << 40);
            assertThat(shared.stream("reset/" + round).read(1L << 40).value()).isEqualTo(utf8("far"));
        }
        try (LogReader busy = shared.stream("büsy").reader(shared.stream("büsy").firstSequence())) {
            for (int i = 100; i < BUSY_RECORDS; i++) {
                assertThat(busy.next()).isTrue();
                assertThat(busy.value()).isEqualTo(ByteBuffer.wrap(utf8("record " + i)));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"clean", "crashed", "packed", "marked"})
    void sharedLogOpensWholeAndTakesChanges(String kind) throws IOException {
        String set = "v1-shared/" + kind;
        boolean packed = kind.equals("packed");
        Options options = packed
                ? connected
                        .withCompression(Compression.ZSTD)
                        .withEncryption(KEYS)
                        .withArchive(Archive.at(ARCHIVE).withLocalBytes(0))
                : connected;
        if (isToBeWritten(zip(set, "log"))) {
            writeShared(set, options, kind.equals("crashed"));
            if (kind.equals("marked")) {
                Forelog.copy(
                        location("directory", "new"),
                        location("directory", "part"),
                        LogPart.all().until(Instant.parse("9999-01-01T00:00:00Z")),
                        options);
                pack("directory", "part", zip(set, "log"));
            }
        }
        String location = load(set);
        assertThat(SharedLog.verify(location, options).damage()).isEmpty();
        try (SharedLogView view = SharedLog.openView(location, options)) {
            check(view);
        }
        try (SharedLog shared = SharedLog.open(location, options)) {
            assertThat(shared.recovery().closedCleanly()).isEqualTo(!kind.equals("crashed"));
            assertThat(shared.lossMarked()).isEqualTo(kind.equals("marked"));
            shared.acceptLoss();
            assertThat(shared.stream("büsy").append(utf8("new"))).isEqualTo(BUSY_RECORDS);
        }
        Options last = packed ? options.withArchive(Archive.at(ARCHIVE).withRestore(true)) : options;
        try (SharedLog shared = SharedLog.open(packed ? location("directory", "restored") : location, last)) {
            check(shared);
            assertThat(shared.stream("büsy").read(BUSY_RECORDS).value()).isEqualTo(utf8("new"));
        }
    }
}
