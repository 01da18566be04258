package io.forelog.streams;

import static io.forelog.streams.Host.texts;
import static io.forelog.streams.Host.utf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.CursorMovedException;
import io.forelog.Forelog;
import io.forelog.Header;
import io.forelog.Internals;
import io.forelog.LogBatch;
import io.forelog.LogException;
import io.forelog.LogFullException;
import io.forelog.LogReader;
import io.forelog.LogView;
import io.forelog.NoSuchRecordException;
import io.forelog.Options;
import io.forelog.ReadableLog;
import io.forelog.StoredRecord;
import io.forelog.UnexpectedSequenceException;
import io.forelog.WritableLog;
import io.forelog.testkit.SimulatedDisk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What a plain log and a stream both promise, through the interfaces that they share. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
class LogContractTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @Parameter
    boolean isStream;

    private final SetClock clock = new SetClock();
    private final SimulatedDisk disk = new SimulatedDisk(1);
    private final List<Closeable> open = new ArrayList<>();
    private Internals.Task retention;
    private WritableLog log;

    @BeforeEach
    void open() throws IOException {
        reopen(Options.defaults());
    }

    @AfterEach
    void close() throws IOException {
        while (!open.isEmpty()) {
            open.remove(0).close();
        }
    }

    private void reopen(Options given) throws IOException {
        close();
        Options options = given.withClock(clock).withSegmentSize(4096);
        if (isStream) {
            SharedLog shared = SharedLog.open(disk.path("/log"), options);
            shared.stream("another").append(new byte[3]);
            log = shared.stream("ours");
            retention = shared::applyRetention;
            open.add(shared);
        } else {
            Forelog plain = Forelog.open(disk.path("/log"), options);
            log = plain;
            retention = plain::applyRetention;
            open.add(plain);
        }
    }

    private ReadableLog view() throws IOException {
        Options options = Options.defaults().withClock(clock);
        if (isStream) {
            SharedLogView shared = SharedLog.openView(disk.path("/log"), options);
            open.add(shared);
            return shared.stream("ours");
        }
        LogView plain = Forelog.openView(disk.path("/log"), options);
        open.add(plain);
        return plain;
    }

    private void fill(int count) throws LogException {
        for (long next = log.sync(), end = next + count; next < end; next++) {
            log.write(utf8(Long.toString(next)));
        }
        log.sync();
    }

    private long firstAfterRetention() throws LogException {
        retention.run();
        return log.firstSequence();
    }

    @Test
    void allWaysToAddShareOneOrder() throws IOException {
        assertThat(log.tryWrite(utf8("a"))).hasValue(0);
        assertThat(log.write(ByteBuffer.wrap(utf8("b")))).isEqualTo(1);
        CompletableFuture<Long> third = log.appendAsync(utf8("k"), utf8("c"));
        assertThat(log.syncAsync().join()).isEqualTo(3);
        assertThat(third.join()).isEqualTo(2);
        assertThat(log.append(new LogBatch().add(utf8("d")).add(utf8("e")))).isEqualTo(3);
        assertThat(log.append(new LogBatch())).isEqualTo(5).isEqualTo(log.sync());

        for (ReadableLog any : List.of(log, view())) {
            assertThat(texts(any.reader(0))).containsExactly("a", "b", "c", "d", "e");
            assertThat(any.read(2).key()).isEqualTo(utf8("k"));
            try (Stream<StoredRecord> some = any.records(1, 3)) {
                assertThat(some.map(StoredRecord::sequence)).containsExactly(1L, 2L);
            }
            assertThatThrownBy(() -> any.reader(6)).isInstanceOf(NoSuchRecordException.class);
            assertThatThrownBy(() -> any.records(3, 1)).isInstanceOf(IllegalArgumentException.class);
        }
    }

    @Test
    void unexpectedSequenceTellsBothNumbers() throws IOException {
        fill(3);

        assertThatThrownBy(() -> log.append(new LogBatch().add(new byte[1]).expectFirst(7)))
                .isInstanceOfSatisfying(
                        UnexpectedSequenceException.class,
                        e -> assertThat(List.of(e.expected(), e.actual())).containsExactly(7L, 3L));
        assertThat(log.sync()).isEqualTo(3);
    }

    @Test
    void headersKeepTheirOrderRepeatsAndNullsAlsoOnATombstone() throws IOException {
        List<Header> headers = List.of(
                new Header("n", utf8("1")),
                new Header("", new byte[0]),
                new Header("n", null),
                new Header("é\n", new byte[70_000]));
        log.append(new LogBatch()
                .add(utf8("before"))
                .add(utf8("k"), null)
                .headers(headers)
                .add(utf8("after")));
        reopen(Options.defaults());

        assertThat(log.read(0).headers()).isEmpty();
        assertThat(log.read(1).headers()).isEqualTo(headers);
        assertThat(log.read(1).key()).isEqualTo(utf8("k"));
        assertThat(log.read(1).value()).isNull();
        assertThat(log.read(2).value()).isEqualTo(utf8("after"));
        try (LogReader backwards = view().reverseReader(0, 2)) {
            assertThat(backwards.next()).isTrue();
            assertThat(backwards.headers()).isEqualTo(headers);
        }
    }

    @Test
    void reverseReaderGoesDownToItsStartOrToATrimAndNoticesATruncation() throws IOException {
        fill(2500);

        assertThat(texts(log.reverseReader(3, Long.MAX_VALUE)))
                .isEqualTo(LongStream.range(3, 2500)
                        .mapToObj(i -> Long.toString(2502 - i))
                        .toList());
        try (LogReader trimmed = log.reverseReader(0, 12);
                LogReader cut = log.reverseReader(0, 2500)) {
            assertThat(cut.next()).isTrue();
            log.trimBefore(10);
            log.truncateFrom(2499);
            assertThat(List.of(trimmed.next(), trimmed.next())).containsOnly(true);
            assertThatThrownBy(trimmed::next)
                    .isInstanceOfSatisfying(
                            NoSuchRecordException.class,
                            e -> assertThat(e.missedRecords()).isPositive());
            assertThatThrownBy(cut::next).hasMessageContaining("truncated");
        }
    }

    @Test
    void cursorIsSavedMovedAndDeletedDurably() throws IOException {
        fill(10);
        try (LogReader reader = log.reader("c")) {
            assertThat(List.of(reader.next(), reader.next())).containsOnly(true);
            log.saveCursor("c", reader);
        }
        log.saveCursor("gone", 0);
        log.moveCursor("c", 2, 8);
        assertThat(log.deleteCursor("gone")).isTrue();
        assertThat(log.deleteCursor("gone")).isFalse();
        clock.pass(HOUR);
        reopen(Options.defaults());

        assertThat(texts(view().reader("c"))).containsExactly("8", "9");
        assertThat(view().cursorStats()).singleElement().satisfies(cursor -> {
            assertThat(List.of(cursor.sequence(), cursor.lag())).containsExactly(8L, 2L);
            assertThat(cursor.lagBytes()).isPositive();
            assertThat(cursor.lagTime()).hasValue(HOUR);
        });
        assertThat(log.holds()).isEqualTo(Map.of("cursor c", 8L));
        assertThatThrownBy(() -> log.moveCursor("c", 2, 9)).isInstanceOf(CursorMovedException.class);
        assertThatThrownBy(() -> log.saveCursor("c", 11)).isInstanceOf(NoSuchRecordException.class);
        assertThatThrownBy(() -> log.saveCursor("a b", 1)).isInstanceOf(IllegalArgumentException.class);
        assertThat(log.cursors()).isEqualTo(Map.of("c", 8L));
    }

    @Test
    void readerDoesNotSaveOverAMoveOrPastATruncation() throws IOException {
        fill(10);
        log.saveCursor("c", 4);
        try (LogReader reader = log.reader("c")) {
            assertThat(reader.next()).isTrue();
            log.saveCursor("c", 9);
            assertThatThrownBy(() -> log.saveCursor("c", reader)).isInstanceOf(CursorMovedException.class);
            log.truncateFrom(3);
            fill(7);
            assertThatThrownBy(() -> log.saveCursor("other", reader)).isInstanceOf(NoSuchRecordException.class);
        }

        assertThat(log.cursors()).isEqualTo(Map.of("c", 3L));
        assertThat(log.cursorStats().get(0).truncated()).isTrue();
    }

    @Test
    void trimPassesACursorWhoseReaderIsToldWhatItMissed() throws IOException {
        fill(10);
        log.saveCursor("c", 2);
        log.trimBefore(5);

        assertThatThrownBy(() -> log.reader("c"))
                .isInstanceOfSatisfying(
                        NoSuchRecordException.class,
                        e -> assertThat(e.missedRecords()).isEqualTo(3));
        assertThatThrownBy(() -> log.saveCursor("c", 4)).isInstanceOf(NoSuchRecordException.class);
    }

    @Test
    void consumerKeepsABatchThatFailedAndEndsWithTheLog() throws IOException {
        fill(7);
        List<Integer> sizes = new ArrayList<>();

        assertThatThrownBy(() -> log.consume("c", 3, batch -> {
                    if (batch.get(0).sequence() == 3) {
                        throw new TimeoutException();
                    }
                }))
                .isInstanceOf(TimeoutException.class);
        log.consume("c", 3, batch -> {
            sizes.add(batch.size());
            if (batch.get(0).sequence() == 6) {
                close();
            }
        });

        assertThat(sizes).containsExactly(3, 1);
        assertThat(view().cursors()).isEqualTo(Map.of("c", 6L));
    }

    @Test
    void futureCompletesWhenTheEndIsPastItsSequenceOrTheLogIsClosed() throws IOException {
        fill(2);
        List<CompletableFuture<Long>> next = new ArrayList<>();
        List<CompletableFuture<Long>> never = new ArrayList<>();
        for (ReadableLog any : List.of(log, view())) {
            assertThat(any.whenPast(1)).isCompletedWithValue(2L);
            next.add(any.whenPast(2));
            never.add(any.whenPast(50));
        }
        assertThat(next).noneMatch(CompletableFuture::isDone);

        fill(1);
        assertThat(next).allMatch(future -> future.join() == 3);
        CompletableFuture<Long> afterReset = log.whenPast(20);
        log.reset(50);
        assertThat(afterReset.join()).isEqualTo(50);
        close();

        assertThat(never)
                .allSatisfy(
                        future -> assertThatThrownBy(() -> future.getNow(0L)).hasCauseInstanceOf(LogException.class));
    }

    @Test
    void callbackThatWaitsForALaterEndIsRefused() throws IOException {
        CompletableFuture<Long> later = log.whenPast(5).thenApply(end -> end);
        CompletableFuture<Long> first = log.whenPast(0).thenApply(end -> later.join());
        fill(1);
        // A thread that waits for a stage may run it, so this one only looks.
        while (!first.isDone()) {
            Thread.onSpinWait();
        }
        assertThatThrownBy(first::join).hasCauseInstanceOf(IllegalStateException.class);
    }

    @Test
    void retentionByRecordsStopsAtACursorUnlessThatLagsPastItsLimit() throws IOException {
        fill(10);
        log.saveCursor("c", 4);
        reopen(Options.defaults().withRetentionRecords(2).withCursorLimit(20_000));

        assertThat(firstAfterRetention()).isEqualTo(4);
        log.saveCursor("c", 9);
        assertThat(firstAfterRetention()).isEqualTo(8);
        for (int i = 0; i < 30; i++) {
            log.append(new byte[1000]);
        }
        assertThat(firstAfterRetention()).isEqualTo(38);
    }

    @Test
    void recordIsOldOnceItsWriteTimeAndItsTimestampAreUnlessThatLiesInTheFuture() throws IOException {
        reopen(Options.defaults().withRetentionAge(HOUR.multipliedBy(10)));
        long now = clock.millis();
        log.append(new byte[1]);
        log.append(new LogBatch().add(null, new byte[1], 5).add(null, new byte[1], Long.MAX_VALUE));
        log.append(
                new LogBatch().add(null, new byte[1], now + HOUR.multipliedBy(5).toMillis()));

        clock.pass(HOUR.multipliedBy(9));
        assertThat(firstAfterRetention()).isZero();
        log.append(new byte[1]);
        clock.pass(HOUR.multipliedBy(2));
        assertThat(firstAfterRetention()).isEqualTo(3);
        reopen(Options.defaults().withRetentionAge(HOUR.multipliedBy(10)));
        clock.pass(HOUR.multipliedBy(5));
        assertThat(firstAfterRetention()).isEqualTo(4);
        clock.pass(HOUR.multipliedBy(3));
        assertThat(firstAfterRetention()).isEqualTo(4);
        clock.pass(Duration.ofMillis(1));
        assertThat(firstAfterRetention()).isEqualTo(5);
    }

    @Test
    void fullLogMakesRoomByRetentionAndTurnsAwayWhoeverCannotWait() throws IOException {
        reopen(Options.defaults().withSizeCap(64 << 10).withRetentionRecords(5));
        for (int i = 0; i < 300; i++) {
            log.append(new byte[1000]);
        }
        log.saveCursor("c", log.nextSequence());

        assertThatThrownBy(() -> {
                    for (int i = 0; i < 100; i++) {
                        log.append(new byte[1000]);
                    }
                })
                .isInstanceOf(LogFullException.class);
        assertThat(log.tryWrite(new byte[1000])).isEmpty();
        log.saveCursor("c", log.nextSequence());
        while (log.tryWrite(new byte[1000]).isEmpty()) {
            Thread.onSpinWait();
        }
    }

    @Test
    void searchByTimeTakesTimestampsInAnyOrder() throws IOException {
        for (long timestamp : new long[] {50, 10, 70, 20, 90}) {
            log.append(new LogBatch().add(null, new byte[1], timestamp));
        }

        assertThat(log.sequenceAt(Instant.ofEpochMilli(60))).isEqualTo(2);
        assertThat(view().sequenceAt(Instant.ofEpochMilli(60), 3)).isEqualTo(4);
        assertThat(log.sequenceAt(Instant.ofEpochMilli(91))).isEqualTo(5);
    }
}
