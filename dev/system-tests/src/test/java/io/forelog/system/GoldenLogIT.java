package io.forelog.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Compression;
import io.forelog.Forelog;
import io.forelog.LogBatch;
import io.forelog.LogReader;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.StoredRecord;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Opens, reads and appends to logs that format version 1 wrote. The files in {@code golden/} never change. With {@code
 * -Dforelog.golden=write}, one that is missing is written first.
 */
class GoldenLogIT extends GoldenFiles {

    static Stream<Arguments> logs() {
        return Stream.of("directory", "ring", "s3", "hdfs")
                .flatMap(storage -> Stream.of(GoldenLog.values())
                        .filter(log -> !(storage.equals("ring") && log == GoldenLog.COMPACTED))
                        .map(log -> Arguments.of(storage, log)));
    }

    @ParameterizedTest
    @MethodSource("logs")
    void logOfVersionOneOpensWholeAndTakesAppends(String storage, GoldenLog golden) throws IOException {
        Path file = Path.of(
                "src/test/resources/golden/v1", storage + "-" + golden.name().toLowerCase(Locale.ROOT) + ".zip");
        openWholeAndAppend(storage, golden, file, GoldenLog.OPTIONS);
    }

    @ParameterizedTest
    @CsvSource({
        "directory, CLEAN, DEFLATE, false",
        "directory, CRASHED, LZ4, false",
        "directory, TRUNCATED, ZSTD, false",
        "directory, CLEAN, NONE, true",
        "directory, COMPACTED, DEFLATE, true",
        "ring, CRASHED, ZSTD, true",
        "s3, CRASHED, ZSTD, true",
        "hdfs, CRASHED, LZ4, true"
    })
    void packedLogOpensWholeAndTakesAppends(String storage, GoldenLog golden, Compression codec, boolean encrypted)
            throws IOException {
        String name = storage + "-" + golden + "-" + codec + (encrypted ? "-encrypted" : "");
        Path file = Path.of("src/test/resources/golden/v1-packed", name.toLowerCase(Locale.ROOT) + ".zip");
        Options options = GoldenLog.OPTIONS.withCompression(codec);
        openWholeAndAppend(storage, golden, file, encrypted ? options.withEncryption(KEYS) : options);
        try (LogView view = Forelog.openView(
                location(storage, "old"), Options.defaults().withProperty("s3.client", store.client()))) {
            assertThat(view.stats().compressions()).containsExactly(codec);
            assertThat(view.stats().keyIds()).hasSize(encrypted ? 1 : 0);
            assertThat(view.stats().plainBytes() > view.stats().bytes()).isEqualTo(codec != Compression.NONE);
        }
    }

    private void openWholeAndAppend(String storage, GoldenLog golden, Path file, Options packing) throws IOException {
        Options options = packing.withProperty("s3.client", store.client());
        if (isToBeWritten(file)) {
            golden.write(location(storage, "new"), options, () -> pack(storage, "new", file));
        }
        unpack(file, storage, "old");
        String location = location(storage, "old");

        assertThat(Forelog.verify(location, options).damage()).isEmpty();
        try (LogView view = Forelog.openView(location, options)) {
            check(view, golden, golden.next());
        }
        try (Forelog log = Forelog.open(location, options)) {
            assertThat(log.recovery().closedCleanly()).isEqualTo(golden != GoldenLog.CRASHED);
            long next = golden.next();
            assertThat(log.append(
                            new LogBatch().add(GoldenLog.key(next), golden.value(next), GoldenLog.timestamp(next))))
                    .isEqualTo(next);
        }
        try (Forelog log = Forelog.open(location, options)) {
            check(log, golden, golden.next() + 1);
        }
    }

    static void check(LogView log, GoldenLog golden, long next) throws IOException {
        List<Long> sequences = new ArrayList<>();
        try (LogReader reader = log.reader(log.firstSequence())) {
            while (reader.next()) {
                sequences.add(reader.sequence());
                StoredRecord record = log.read(reader.sequence());
                assertThat(record.key()).isEqualTo(GoldenLog.key(reader.sequence()));
                assertThat(record.value()).isEqualTo(golden.value(reader.sequence()));
                assertThat(record.timestamp()).isEqualTo(GoldenLog.timestamp(reader.sequence()));
            }
        }
        assertThat(sequences)
                .isEqualTo(LongStream.range(GoldenLog.FIRST, next)
                        .filter(golden::holds)
                        .boxed()
                        .toList());
        assertThat(log.committedSequence()).hasValue(40);
        assertThat(log.checkpoints()).isEqualTo(Map.of(1L, 40L, 2L, 46L));
        assertThat(log.cursors()).isEqualTo(Map.of("Reader.1", 30L));
        assertThat(log.sequenceAt(Instant.ofEpochMilli(GoldenLog.timestamp(42))))
                .isEqualTo(42);
        assertThat(log.stats().ownerName()).isEqualTo("gölden");
        assertThat(log.stats().truncations()).isEqualTo(golden == GoldenLog.TRUNCATED ? 1 : 0);
    }
}
