package io.forelog.system;

import static io.forelog.Compression.DEFLATE;
import static io.forelog.Compression.LZ4;
import static io.forelog.Compression.NONE;
import static io.forelog.Compression.ZSTD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.Archive;
import io.forelog.Archives;
import io.forelog.FencedException;
import io.forelog.Forelog;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.ProgressListener;
import io.forelog.RepairMode;
import io.forelog.system.GoldenFiles.Place;
import io.forelog.system.GoldenFiles.Storage;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;

/** The pasts of the golden logs that are not shared. The README beside the logs says what each leaves. */
final class GoldenPlainScript {
    private static final long START = 1L << 33;

    private final GoldenDraft draft;
    private final GoldenLedger ledger;
    private final Storage storage;

    GoldenPlainScript(GoldenDraft draft) {
        this.draft = draft;
        this.ledger = draft.ledger("");
        this.storage = draft.log.storage();
    }

    void everything() throws Exception {
        longPast();
        end(draft.options(2028, ZSTD, 300));
    }

    private void longPast() throws Exception {
        try (Forelog log = open(draft.options(2024, NONE, 0).withTombstoneAge(Duration.ofDays(1)))) {
            // On a ring, what follows then lies across the end of the circle.
            for (int i = 0; i < (storage == Storage.RING ? 64 : 1); i++) {
                log.append(ledger.batch(1, 14_000));
                log.append(ledger.batch(1, 1000));
                log.trimBefore(ledger.trimBefore(ledger.next));
                ship(log);
            }
            log.reset(ledger.reset(START));
            append(log, 14);
            if (storage != Storage.RING && draft.archive == null) {
                log.compact();
                ledger.compact();
            }
            log.append(ledger.batch(20, 1000));
            log.append(ledger.batch(1, 40_000));
            append(log, 3);
            log.saveCursor("overtaken", START + 1);
            ledger.state.put("cursor overtaken", START + 1);
            log.trimBefore(ledger.trimBefore(START + 4));
            log.checkpoint(-7);
            ship(log);
        }
        Forelog replaced = open(draft.options(2025, DEFLATE, 0));
        append(replaced, 4);
        replaced.saveCursor("cut", ledger.next);
        replaced.truncateFrom(ledger.truncateFrom(ledger.next - 2));
        ledger.state.put("cursor cut", ledger.next);
        append(replaced, 2);
        replaced.append(ledger.batch(1, 20));
        boolean takenOver = storage == Storage.S3 || storage == Storage.HDFS;
        if (!takenOver) {
            replaced.close();
        }
        try (Forelog log = open(draft.options(2026, LZ4, 1))) {
            append(log, 3);
            checkpoint(log, -2);
            log.commitCheckpoint(-2);
            ledger.state.put("committed", ledger.next);
            append(log, 1);
            log.saveCursor("deleted", ledger.next);
            log.deleteCursor("deleted");
        }
        if (takenOver) {
            assertThatThrownBy(() -> replaced.append(new byte[1])).isInstanceOf(FencedException.class);
            closeFailed(replaced);
        }
        try (Forelog log = open(draft.options(2027, NONE, 2))) {
            log.append(ledger.batch(6, 40));
            checkpoint(log, 1L << 40);
            long end = ledger.next;
            log.append(ledger.batch(3, 40));
            log.checkpoint(1L << 41);
            log.rollbackTo(1L << 40);
            ledger.truncateFrom(end);
            log.append(ledger.batch(4, 40));
            log.trimBefore(ledger.trimBefore(START + 10));
        }
        if (draft.archive != null) {
            draft.allIsShipped();
            try (LogView history = draft.archive.view(draft.unlinked(2027, NONE, 2))) {
                history.saveCursor("historian", START + 20);
            }
        }
    }

    /** The last owner, who closes or crashes. */
    private void end(Options options) throws Exception {
        try (Forelog log = open(options.withSegmentSize(1 << 20))) {
            append(log, 2);
            log.saveCursor("Reader.1", ledger.next - 5);
            Map<String, byte[]> beforeSwaps = draft.log.read();
            log.saveCursor("Reader.1", ledger.next - 1);
            ledger.state.put("cursor Reader.1", ledger.next - 1);
            checkpoint(log, Long.MAX_VALUE);
            ship(log);
            if (draft.crashes()) {
                log.append(ledger.noisy());
                draft.kill();
                draft.tearTail(() -> log.appendAsync(new GoldenLedger().noisy()));
                draft.tearArchive(() -> awaitArchived(log));
                if (draft.archive == null && storage == Storage.DIRECTORY) {
                    draft.leaveSwapHalfDone("cursor-_52eader_2e1.value", beforeSwaps);
                }
            }
        }
    }

    void copied() throws Exception {
        everything();
        Place copy = draft.log.files().place(storage, "copy");
        copy.clear();
        Forelog.copy(draft.log.location(), copy.location(), draft.options(2028, ZSTD, 300));
        draft.log.fill(copy.read());
    }

    void restored() throws Exception {
        longPast();
        draft.log.clear();
        Options options = draft.options(2028, ZSTD, 300);
        end(options.withArchive(
                options.archive().orElseThrow().withRestore(true).withCompression(DEFLATE)));
    }

    void detached() throws Exception {
        everything();
        Archives.detach(draft.log.location(), draft.unlinked(2028, ZSTD, 300));
    }

    /** Two owners in turn cannot write to the archive, which has yet to follow a truncation or a reset. */
    void outage(boolean resets) throws Exception {
        Options options = impatient();
        try (Forelog log = open(options)) {
            shortPast(log);
            ship(log);
            draft.outage = true;
            if (resets) {
                log.reset(ledger.reset(START));
            } else {
                log.truncateFrom(ledger.truncateFrom(58));
            }
            append(log, 3);
            log.trimBefore(ledger.trimBefore(ledger.next - 4));
        }
        endInOutage(options);
    }

    /** The log was linked to an archive that has never been written. */
    void neverShipped() throws Exception {
        try (Forelog log = open(draft.unlinked(2024, NONE, 0))) {
            shortPast(log);
        }
        draft.outage = true;
        endInOutage(impatient());
    }

    private Options impatient() throws IOException {
        return draft.unlinked(2024, NONE, 0)
                .withArchive(Archive.at(draft.archive.location()).withHistory(Duration.ofDays(3653)))
                .withProperty("s3.timeout", "100ms");
    }

    private void endInOutage(Options options) throws Exception {
        try (Forelog log = open(options)) {
            append(log, 1);
            GoldenDraft.await(() -> !log.backgroundFailures().isEmpty());
            if (draft.crashes()) {
                draft.kill();
            }
        }
    }

    /** The archive has skipped trimmed records in an outage, and has since been compacted as its log was. */
    void cleaned() throws Exception {
        Archive archive = Archive.at(draft.archive.location());
        Options options = impatient().withArchive(archive).withTombstoneAge(Duration.ofDays(1));
        try (Forelog log = open(options)) {
            append(log, 10);
            awaitArchived(log);
            draft.outage = true;
            append(log, 30);
            log.trimBefore(ledger.trimBefore(90));
            GoldenDraft.await(() -> log.archiveStats().orElseThrow().localSequence() > 30);
            draft.outage = false;
            append(log, 10);
            awaitArchived(log);
            log.compact();
        }
        for (int year = 2025; year <= 2027; year++) {
            Options later = options.withClock(draft.unlinked(year, NONE, 0).clock());
            try (Forelog log = open(later)) {
                log.compact();
            }
            assertThat(Archives.ship(draft.log.location(), later).skippedRecords())
                    .isPositive();
        }
        ledger.compact();
        draft.onlyTheLogIsShipped();
    }

    /** So many segments that the manifest has pages. Half were written in 2024 and half in 2026, all with older timestamps. */
    void paged() throws Exception {
        int half = storage == Storage.DIRECTORY ? 260 : 50;
        for (int year : new int[] {2024, 2026}) {
            try (Forelog log = open(draft.options(year, NONE, 0).withSegmentSize(512))) {
                for (int i = 0; i < half; i++) {
                    log.append(ledger.batch(3, 400));
                }
                if (year == 2026) {
                    Thread.sleep(1000); // For paging, and for the merging of objects.
                    assertThat(draft.log.read().keySet()).anyMatch(name -> name.contains("page-"));
                    log.trimBefore(ledger.trimBefore(10));
                }
            }
        }
        open(draft.options(2026, NONE, 0)).close(); // An open that lists so many files makes the index of names.
    }

    /** More truncations than a log remembers, whose small segments it joins. */
    void joined() throws Exception {
        try (Forelog log = open(draft.options(2024, NONE, 0))) {
            for (int i = 0; i < 70; i++) {
                log.append(ledger.batch(3, 20));
                log.truncateFrom(ledger.truncateFrom(ledger.next - 1));
            }
        }
    }

    /** Killed during a copy, with padded flushes in a file that was used before. */
    void recycled() throws Exception {
        Options options = draft.options(2024, NONE, 0).withSegmentSize(64 << 10).withFlushPadding(4096);
        try (Forelog log = open(options)) {
            append(log, 70);
            log.trimBefore(ledger.trimBefore(200));
            log.awaitDeletions();
            append(log, 20);
            log.saveCursor("start", 200); // So that the holds are the same once the copy's has lapsed.
            ledger.state.put("cursor start", 200L);
            Place copy = draft.log.files().place(storage, "copy");
            copy.clear();
            Forelog.copy(draft.log.location(), copy.location(), options.withProgress(new ProgressListener() {
                private boolean killed;

                @Override
                public void advanced(long done, long total) {
                    try {
                        if (!killed) {
                            killed = true;
                            draft.kill();
                        }
                    } catch (Exception e) {
                        throw new IllegalStateException(e);
                    }
                }
            }));
        }
    }

    void repaired(RepairMode mode) throws Exception {
        Options options = draft.options(2024, NONE, 0);
        try (Forelog log = open(options)) {
            shortPast(log);
        }
        draft.damageAndRepair(ledger.valueOf(46), mode, options);
        if (mode == RepairMode.SALVAGE) {
            ledger.lose(45, 48);
        } else {
            ledger.truncateFrom(45);
            ledger.state.remove("checkpoint 2");
            ledger.state.put("cursor billing", 45L);
        }
    }

    void manifestLost() throws Exception {
        Options options = draft.options(2024, NONE, 0);
        try (Forelog log = open(options)) {
            append(log, 20);
        }
        Map<String, byte[]> files = draft.log.read();
        files.keySet().removeIf(name -> name.startsWith("manifest"));
        draft.log.fill(files);
        Forelog.repair(
                draft.log.location(), RepairMode.SALVAGE, draft.log.folder().resolve("removed-1"), options);
    }

    void neverWritten() throws Exception {
        Forelog log = open(draft.options(2024, NONE, 0));
        try (log) {
            if (draft.crashes()) {
                draft.kill();
            }
        }
    }

    /** It has no segment, and still a key. */
    void emptied() throws Exception {
        try (Forelog log = open(draft.options(2024, ZSTD, 1))) {
            append(log, 3);
            log.reset(ledger.reset(2));
        }
    }

    void deleted() throws Exception {
        Options options = draft.options(2024, NONE, 0);
        try (Forelog log = open(options)) {
            shortPast(log);
        }
        Forelog.delete(draft.log.location(), options);
        draft.ledgers.clear();
    }

    private void shortPast(Forelog log) throws IOException {
        append(log, 10);
        checkpoint(log, 1);
        append(log, 8);
        log.commitBefore(33);
        ledger.state.put("committed", 33L);
        checkpoint(log, 2);
        append(log, 2);
        log.saveCursor("billing", 50);
        ledger.state.put("cursor billing", 50L);
        log.trimBefore(ledger.trimBefore(2));
    }

    private Forelog open(Options options) throws IOException {
        return Forelog.open(draft.log.location(), options);
    }

    private void append(Forelog log, int batches) throws IOException {
        for (int i = 0; i < batches; i++) {
            log.append(ledger.batch(3, 600));
        }
    }

    private void checkpoint(Forelog log, long id) throws IOException {
        log.checkpoint(id);
        ledger.state.put("checkpoint " + id, ledger.next);
    }

    /** Cursors and commits are known to be shipped only once a later record is. */
    private void ship(Forelog log) throws IOException {
        if (draft.archive != null) {
            for (int round = 0; round < 2; round++) {
                log.append(ledger.batch(1, 10));
                awaitArchived(log);
            }
            draft.allIsShipped();
        }
    }

    private static void awaitArchived(Forelog log) throws IOException {
        assertThat(log.awaitArchived(log.nextSequence(), Duration.ofMinutes(1))).isTrue();
    }

    private static void closeFailed(Forelog log) throws IOException {
        try {
            log.close();
        } catch (FencedException expected) {
            // Its append has said so already.
        }
    }
}
