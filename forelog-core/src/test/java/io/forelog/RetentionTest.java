package io.forelog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RetentionTest {
    private static final byte[] VALUE = new byte[100];

    @TempDir
    Path directory;

    private static void awaitStart(Forelog log, long sequence) throws Exception {
        while (log.firstSequence() < sequence) {
            Thread.sleep(10);
        }
        assertThat(log.firstSequence()).isEqualTo(sequence);
    }

    private static void write(Forelog log, int records) throws IOException {
        for (int i = 0; i < records; i++) {
            log.write(VALUE);
        }
        log.sync();
    }

    @Test
    void ageTrimsWhileNothingIsAppended() throws Exception {
        AtomicLong now = new AtomicLong();
        InstantSource time = () -> Instant.ofEpochSecond(now.get());
        try (Forelog log = Forelog.open(
                directory,
                Logs.TINY.withClock(time.withZone(ZoneOffset.UTC)).withRetentionAge(Duration.ofSeconds(100)))) {
            write(log, 20);
            now.set(50);
            write(log, 20);
            now.set(101);
            awaitStart(log, 20);
            now.set(151);
            awaitStart(log, 40);
            assertThat(log.stats().bytes()).isZero();
        }
    }

    @Test
    void bytesKeepAtLeastThatMuchAndAtMostASegmentMore() throws IOException {
        try (Forelog log = Forelog.open(directory, Logs.TINY.withRetentionBytes(5000))) {
            write(log, 500);
            log.applyRetention();
            assertThat(log.stats().bytes()).isBetween(5000L, 6024L);
        }
    }

    @Test
    void retentionPassesNoCursorNoOpenCheckpointAndNotTheCommittedPosition() throws Exception {
        try (Forelog log = Forelog.open(directory, Logs.TINY.withRetentionRecords(5));
                LogView view = Forelog.openView(directory)) {
            view.saveCursor("c", 0);
            write(log, 20);
            log.checkpoint(1);
            write(log, 80);
            view.saveCursor("c", 10);
            awaitStart(log, 10);
            view.deleteCursor("c");
            awaitStart(log, 20);
            view.commitBefore(30);
            awaitStart(log, 30);
            view.commitBefore(100);
            awaitStart(log, 95);
        }
    }

    @Test
    @Tag("heavy")
    void cursorThatRacesRetentionIsEitherRefusedOrHonoured() throws Exception {
        try (Forelog log = Forelog.open(directory, Options.defaults().withRetentionRecords(1));
                LogView view = Forelog.openView(directory)) {
            for (int round = 0; round < 200; round++) {
                long first = log.firstSequence();
                write(log, 2);
                AtomicBoolean saved = new AtomicBoolean();
                long delay = round * 10_000L;
                Logs.inParallel(2, thread -> {
                    if (thread == 0) {
                        LockSupport.parkNanos(delay);
                        log.applyRetention();
                        return;
                    }
                    try {
                        view.saveCursor("c", first);
                        saved.set(true);
                    } catch (NoSuchRecordException e) {
                        assertThat(view.cursors()).isEmpty();
                    }
                });
                assertThat(log.firstSequence() == first).isEqualTo(saved.get());
                view.deleteCursor("c");
            }
        }
    }

    @Test
    void capRefusesAndLeavesTheLogUsable() throws IOException {
        try (Forelog log = Forelog.open(directory, Options.defaults().withSizeCap(100_000))) {
            for (int lap = 0; lap < 3; lap++) {
                assertThat(catchThrowableOfType(LogFullException.class, () -> write(log, 10_000))
                                .refused())
                        .isTrue();
                long end = log.sync();
                assertThat(log.stats().bytes()).isBetween(95_000L, 100_000L);
                log.trimBefore(end - 100);
            }
        }
    }

    @Test
    void capWaitsForRetentionButNotForABatchThatCanNeverFit() throws IOException {
        Options waiting = Options.defaults().withSizeCap(50_000).withFullWait(Duration.ofDays(1));
        try (Forelog log = Forelog.open(directory, waiting.withRetentionRecords(100))) {
            write(log, 5000);
            assertThat(log.stats().bytes()).isLessThanOrEqualTo(50_000);
            assertThatThrownBy(() -> log.append(new byte[50_000]))
                    .isInstanceOf(LogFullException.class)
                    .hasMessageContaining("never fit");
        }
        try (Forelog log = Forelog.open(directory, waiting)) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> write(log, 5000))
                    .isInstanceOf(LogFullException.class)
                    .hasMessageContaining("interrupted");
            assertThat(Thread.interrupted()).isTrue();
        }
    }
}
