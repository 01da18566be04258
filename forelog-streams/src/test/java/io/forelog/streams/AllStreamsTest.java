package io.forelog.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.forelog.Archive;
import io.forelog.Archives;
import io.forelog.CursorMovedException;
import io.forelog.Forelog;
import io.forelog.LogBatch;
import io.forelog.LogException;
import io.forelog.LogFullException;
import io.forelog.NoSuchRecordException;
import io.forelog.Options;
import io.forelog.UnexpectedSequenceException;
import io.forelog.testkit.SimulatedDisk;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code readAll}, {@code consumeAll} and the cursors of the log as a whole. */
class AllStreamsTest {
    private final SetClock clock = new SetClock();
    private final Host host =
            Host.withDirectory(1, Options.defaults().withClock(clock).withSegmentSize(2048));

    private static void add(SharedLog log, String... streams) throws LogException {
        Changes set = new Changes();
        for (String stream : streams) {
            set.add(stream, new byte[100]);
        }
        log.apply(set);
    }

    private static List<String> streamsOf(SharedReader reader) throws LogException {
        List<String> found = new ArrayList<>();
        while (reader.next()) {
            found.add(reader.stream() + reader.sequence());
        }
        return found;
    }

    @Test
    void readerGetsWhatIsAliveWhenItComesThereAlsoAfterItsPlaceIsReclaimed() throws IOException {
        try (SharedLog log = host.open();
                SharedReader reader = log.readAll(0)) {
            for (int i = 0; i < 100; i++) {
                add(log, "a", "b");
            }
            assertThat(reader.next()).isTrue();
            log.apply(new Changes()
                    .drop("a")
                    .trimBefore("b", 98)
                    .truncateFrom("b", 99)
                    .add("b", new byte[1]));
            host.background.tick();
            assertThat(log.stats().log().firstSequence()).isGreaterThan(reader.position());

            assertThat(streamsOf(reader)).containsExactly("b98", "b99");
            assertThat(reader.nextPosition()).isEqualTo(log.nextPosition());
            assertThatThrownBy(() -> log.readAll(log.nextPosition() + 1)).isInstanceOf(NoSuchRecordException.class);
        }
    }

    @Test
    void readerOfAViewGoesOnWhenTheViewHasMadeItsTableAnew() throws IOException {
        try (SharedLog log = host.open()) {
            add(log, "a", "b");
            try (SharedLogView view = host.view();
                    SharedReader reader = view.readAll(0)) {
                assertThat(streamsOf(reader)).containsExactly("a0", "b0");
                add(log, "a", "a", "b", "c");
                log.apply(new Changes().trimBefore("a", 2).drop("b"));
                assertThat(log.upkeep.snapshots.write(false)).isTrue();

                assertThat(streamsOf(reader)).containsExactly("a2", "c0");
            }
        }
    }

    @Test
    void readerFailsOnceItsLogIsClosedWhereverItStands() throws IOException {
        List<SharedReader> readers;
        try (SharedLog log = host.open()) {
            log.apply(new Changes().add("a", new byte[1]).add("a", new byte[1]));
            readers = List.of(
                    log.readAll(0),
                    log.readAll(0),
                    log.readAll(log.nextPosition()),
                    log.readAll(0).endingAt(0));
            assertThat(readers.get(1).next()).isTrue();
        }
        for (SharedReader reader : readers) {
            try (reader) {
                assertThatIllegalStateException().isThrownBy(reader::next).withMessageContaining("closed");
            }
        }
    }

    @Test
    void appliedSetTellsItsSequencesAndItsEnd() throws IOException {
        try (SharedLog log = host.open()) {
            add(log, "a");
            Changes set = new Changes()
                    .add("a", new LogBatch().add(new byte[1]).add(new byte[1]))
                    .put("a", "v", new byte[1])
                    .add("b", new byte[1])
                    .add("a", new byte[1]);
            assertThatThrownBy(set::firstSequences).isInstanceOf(IllegalStateException.class);

            log.apply(set);
            assertThat(set.firstSequences()).containsExactly(1L, 0L, 3L);
            assertThat(set.nextPosition()).isEqualTo(log.nextPosition());
            assertThatThrownBy(() -> log.apply(set.expectNext("b", 0))).isInstanceOf(UnexpectedSequenceException.class);
            assertThatThrownBy(set::nextPosition).isInstanceOf(IllegalStateException.class);
        }
    }

    @Test
    void cursorThatIsSavedWithinASetStaysBeforeIt() throws IOException {
        try (SharedLog log = host.open();
                SharedLogView view = host.view();
                SharedReader reader = view.readAll("c")) {
            add(log, "a");
            add(log, "a", "b", "gone");
            log.drop("gone");
            assertThat(List.of(reader.next(), reader.next())).containsOnly(true);

            view.saveCursor("c", reader);
            assertThat(streamsOf(log.readAll("c"))).containsExactly("a1", "b0");
            assertThat(reader.next()).isTrue();
            view.saveCursor("c", reader);
            assertThat(streamsOf(log.readAll("c"))).isEmpty();
            log.saveCursor("c", 0);
            assertThatThrownBy(() -> view.saveCursor("c", reader)).isInstanceOf(CursorMovedException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void batchesEndBetweenSetsWhetherOrNotTheirStartsHaveLeftTheLog(boolean purged) throws IOException {
        List<Integer> sizes = new ArrayList<>();
        try (SharedLog log = host.open()) {
            for (int size : new int[] {1, 1, 2, 5, 1, 3, 1}) {
                add(
                        log,
                        Stream.concat(Stream.of("gone"), Collections.nCopies(size, "a").stream())
                                .toArray(String[]::new));
            }
            log.drop("gone");
            if (purged) {
                log.purge();
            }

            log.consumeAll("c", 3, batch -> {
                sizes.add(batch.size());
                assertThat(batch)
                        .allMatch(record -> record.stream().equals("a"))
                        .isSortedAccordingTo(Comparator.comparingLong(SharedRecord::position));
                if (batch.get(0).sequence() == 13) {
                    Thread.currentThread().interrupt();
                }
            });

            assertThat(Thread.interrupted()).isTrue();
            assertThat(log.cursors()).isEqualTo(Map.of("c", log.nextPosition()));
        }
        assertThat(sizes).containsExactly(2, 2, 5, 1, 3, 1);
    }

    @Test
    void cursorHoldsRetentionInEveryStreamAndNoSpace() throws IOException {
        host.settings = host.settings.withRetentionRecords(1);
        try (SharedLog log = host.open();
                SharedLogView view = host.view()) {
            add(log, "a", "b");
            view.saveCursor("c", view.nextPosition());
            for (int i = 0; i < 200; i++) {
                add(log, "a", "b");
            }
            host.background.tick();
            assertThat(log.streamStats()).allMatch(stream -> stream.firstSequence() == 1);
            assertThat(view.stream("a").holds()).isEqualTo(Map.of("cursor c of all streams", 1L));

            log.apply(new Changes().trimBefore("a", 199).trimBefore("b", 195));
            host.background.tick();
            assertThat(log.stats().log().bytes()).isLessThan(4 * 2048);
            assertThat(streamsOf(view.readAll("c"))).hasSize(8);

            view.saveCursor("c", view.nextPosition());
            host.background.tick();
            assertThat(log.streamStats()).allMatch(stream -> stream.firstSequence() == 200);
        }
    }

    @Test
    void cursorBelowWhatRetentionHasRemovedIsRefusedUnlessItIsNewAndBeginsAtTheStart() throws IOException {
        host.settings = host.settings.withRetentionRecords(1);
        try (SharedLog log = host.open();
                SharedLogView view = host.view()) {
            add(log, "quiet");
            long early = log.nextPosition();
            add(log, "a");
            long late = log.nextPosition();
            add(log, "a");
            log.applyRetention();

            assertThatThrownBy(() -> view.saveCursor("c", early)).hasMessageContaining("retention may have removed");
            view.saveCursor("c", late);
            assertThatThrownBy(() -> view.saveCursor("c", 0)).isInstanceOf(NoSuchRecordException.class);
            view.saveCursor("new", 0);
            view.saveCursor("new", early);
            try (SharedReader reader = view.readAll("read")) {
                assertThat(reader.next()).isTrue();
                view.saveCursor("read", reader);
            }
            assertThat(view.cursors()).isEqualTo(Map.of("c", late, "new", early, "read", early));
        }
    }

    @Test
    void cursorThatIsSavedAtAnyStepOfRetentionIsRefusedOrKeepsItsRecords() throws IOException {
        host.settings = host.settings.withRetentionRecords(0);
        Set<Boolean> outcomes = new HashSet<>();
        for (int step = 0; step < 40; step++) {
            Host fresh = host.on(new SimulatedDisk(step));
            try (SharedLog log = fresh.open();
                    SharedLogView view = fresh.view()) {
                add(log, "a");
                long position = log.nextPosition();
                add(log, "a");
                int[] left = {step};
                fresh.disk.intercept((operation, path, bytes) -> {
                    boolean holdsNoLock = operation == SimulatedDisk.Operation.LIST
                            || path.toString().endsWith(".segment");
                    if (holdsNoLock && left[0]-- == 0) {
                        outcomes.add(catchThrowable(() -> view.saveCursor("c", position)) == null);
                    }
                });
                log.applyRetention();
                left[0] = -1;

                assertThat(log.stream("a").firstSequence())
                        .isLessThanOrEqualTo(view.cursors().isEmpty() ? 2 : 1);
            }
        }
        assertThat(outcomes).containsOnly(true, false);
    }

    @Test
    void cursorThatLagsPastItsLimitIsPassedAndItsReaderIsTold() throws IOException {
        host.settings = host.settings.withRetentionRecords(1).withCursorLimit(4096);
        try (SharedLog log = host.open()) {
            log.saveCursor("c", 0);
            for (int i = 0; i < 100; i++) {
                add(log, "a");
            }
            log.applyRetention();

            assertThat(log.stream("a").firstSequence()).isEqualTo(99);
            assertThatThrownBy(() -> log.readAll("c")).isInstanceOf(NoSuchRecordException.class);
        }
        Forelog.copy(Host.LOG, "testkit:copy", host.options());
        try (SharedLogView copy = SharedLog.openView("testkit:copy", host.options())) {
            assertThatThrownBy(() -> copy.readAll("c")).isInstanceOf(NoSuchRecordException.class);
        }
    }

    @Test
    void ownAgeOfAStreamIsStoredAndTakesThePlaceOfTheOptions() throws IOException {
        host.settings = host.settings.withRetentionAge(Duration.ofDays(7));
        try (SharedLog log = host.open()) {
            add(log, "usual", "brief", "kept");
            log.stream("brief").setRetentionAge(Duration.ofDays(1));
            log.stream("kept").setRetentionAge(ChronoUnit.FOREVER.getDuration());
        }
        try (SharedLog log = host.open()) {
            clock.pass(Duration.ofDays(2));
            host.background.tick();
            assertThat(streamsOf(log.readAll(0))).containsExactly("usual0", "kept0");
            clock.pass(Duration.ofDays(20_000));
            host.background.tick();
            assertThat(streamsOf(log.readAll(0))).containsExactly("kept0");
            assertThat(log.stream("kept").retentionAge()).hasValue(ChronoUnit.FOREVER.getDuration());

            log.stream("kept").setRetentionAge(null);
            host.background.tick();
            assertThat(log.stats().records()).isZero();
        }
    }

    @Test
    void shippingWithTheServicesOptionsLeavesTheStreamsAlone() throws IOException {
        host.settings = host.settings.withRetentionRecords(5).withArchive(Archive.at("testkit:archive"));
        try (SharedLog log = host.open()) {
            for (int i = 0; i < 100; i++) {
                add(log, "s" + i);
            }
        }

        Archives.ship(Host.LOG, host.options());

        try (SharedLogView view = host.view()) {
            assertThat(streamsOf(view.readAll(0))).hasSize(100);
        }
    }

    @Test
    void viewCannotChangeTheCursorOfAStreamAndSaysWhoCan() throws IOException {
        try (SharedLog log = host.open();
                SharedLogView view = host.view()) {
            log.apply(
                    new Changes().add("in", new byte[1]).add("out", new byte[1]).saveCursor("in", "worker", 1));

            assertThatThrownBy(() -> view.stream("in").saveCursor("worker", 0)).hasMessageContaining("SharedLog.open");
            assertThatThrownBy(() -> view.stream("in").consume("worker", 1, batch -> {}))
                    .hasMessageContaining("only the owner");
            assertThat(view.stream("in").cursors()).isEqualTo(Map.of("worker", 1L));
        }
    }

    @Test
    void consumerOfADroppedStreamDoesNotBringItBack() throws IOException {
        try (SharedLog log = host.open()) {
            add(log, "a");

            assertThatThrownBy(() -> log.stream("a").consume("c", 1, batch -> log.drop("a")))
                    .isInstanceOf(NoSuchRecordException.class);
            assertThat(log.streams()).isEmpty();
        }
    }

    @Test
    void namesComeInPages() throws IOException {
        try (SharedLog log = host.open()) {
            add(log, "a", "b/", "b/1", "b/2", "b/3", "c");

            assertThat(log.streams("b/", null, 2)).containsExactly("b/", "b/1");
            assertThat(log.streams("b/", "b/1", 9)).containsExactly("b/2", "b/3");
            assertThat(log.streams("b/", "a", 1)).containsExactly("b/");
            assertThat(log.streams("", "", 1)).containsExactly("a");
            assertThat(log.streams("b/", "c", 9)).isEmpty();
        }
    }

    @Test
    void consumerOfAFullRingGetsToTheEndAndSoLetsRetentionEmptyIt() throws IOException {
        Host ring = Host.withRing(1, 2 << 20, Options.defaults().withRetentionRecords(1));
        try (SharedLog log = ring.open()) {
            LogStream stream = log.stream("a");
            stream.saveCursor("c", 0);
            assertThatThrownBy(() -> {
                        while (true) {
                            stream.append(new byte[100]);
                        }
                    })
                    .isInstanceOf(LogFullException.class);

            long end = stream.nextSequence();
            List<Long> handled = new ArrayList<>();
            stream.consume("c", 1, batch -> {
                handled.add(batch.get(0).sequence());
                if (handled.size() == end) {
                    Thread.currentThread().interrupt();
                }
            });

            assertThat(Thread.interrupted()).isTrue();
            assertThat(handled).hasSizeGreaterThan(100).isSorted().doesNotHaveDuplicates();
            assertThat(stream.append(new byte[100])).isEqualTo(end);
        }
    }

    @Test
    void streamsThatAreDroppedTogetherLeaveTheHeapBeforeTheirAgeHasPassed() throws IOException {
        host.settings = host.settings.withRetentionAge(Duration.ofDays(30));
        try (SharedLog log = host.open()) {
            Changes adds = new Changes();
            Changes drops = new Changes();
            for (int i = 0; i < 1000; i++) {
                adds.add("s" + i, new byte[1]);
                drops.drop("s" + i);
            }
            log.apply(adds);
            log.applyRetention();
            WeakReference<StreamState> state = new WeakReference<>(log.keeper.look(table -> table.numbered(500)));
            assertThat(state.get()).isNotNull();

            log.apply(drops);
            log.applyRetention();
            host.background.tick();

            System.gc();
            assertThat(state.get()).isNull();
        }
    }
}
