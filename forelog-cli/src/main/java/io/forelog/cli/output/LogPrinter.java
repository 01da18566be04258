package io.forelog.cli.output;

import io.forelog.CorruptLogException;
import io.forelog.CursorStats;
import io.forelog.LogException;
import io.forelog.LogReader;
import io.forelog.LogStats;
import io.forelog.LogView;
import io.forelog.NoSuchRecordException;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Prints records of a plain log, and moves a cursor along with the output. */
public final class LogPrinter {
    private static final long SAVE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final LogView log;
    private final LogStats stats;
    private final Selection selection;
    private final boolean committed;
    private final @Nullable String cursor;
    private final RecordPrinter printer;
    private final StandardStreams streams;

    public LogPrinter(
            LogView log,
            Selection selection,
            boolean committed,
            @Nullable String cursor,
            RecordPrinter printer,
            StandardStreams streams)
            throws LogException {
        this.log = log;
        this.stats = log.undatedStats();
        this.selection = selection;
        this.committed = committed;
        this.cursor = cursor;
        this.printer = printer;
        this.streams = streams;
    }

    public void print() throws IOException {
        if (stats.shared()) {
            streams.say(
                    "warning: this is a shared log, so these are the changes of all its streams. To read one, give --stream.");
        }
        long next = stats.nextSequence();
        if (selection.startsAfter(next)) {
            throw new Failure(
                    Failure.OTHER,
                    log + ": there is no sequence " + selection.from() + ": the log ends before " + next + ".");
        }
        Instant since = selection.since();
        Long given = since == null ? selection.from() : Long.valueOf(log.sequenceAt(since));
        long start =
                given != null ? given : savedCursor().map(CursorStats::sequence).orElse(stats.firstSequence());
        long to = Math.min(selection.to(), firstTooLate(start));
        long end =
                Math.min(Math.min(to, next), committed ? log.committedSequence().orElse(0) : next);
        Long last = selection.last();
        if (last != null && start < end) {
            start = startOfLast(last, start, end);
        }
        GapWarnings gaps = new GapWarnings(log, stats, start, streams);
        try (LogReader reader = cursor != null && given == null
                ? resume(cursor)
                : committed ? log.committedReader(start) : log.reader(start)) {
            deliver(reader.endingAt(selection.follow() ? to : Math.min(to, next)), gaps);
        }
        gaps.reached(end);
    }

    /** {@code Long.MAX_VALUE} if there is no such record yet. */
    private long firstTooLate(long start) throws LogException {
        Instant until = selection.until();
        long sequence = until == null ? Long.MAX_VALUE : log.sequenceAt(until, start);
        return sequence < stats.nextSequence() ? sequence : Long.MAX_VALUE;
    }

    private long startOfLast(long count, long start, long end) throws LogException {
        long sequence = end;
        try (LogReader backwards = log.reverseReader(start, end)) {
            for (long found = 0; found < count && hasEarlier(backwards); ) {
                if (selection.hasKeyOf(backwards)) {
                    sequence = backwards.sequence();
                    found++;
                }
            }
        }
        return sequence;
    }

    /** The log has none if retention has met the reader. */
    private static boolean hasEarlier(LogReader backwards) throws LogException {
        try {
            return backwards.next();
        } catch (NoSuchRecordException e) {
            if (e.missedRecords() == 0) {
                throw e;
            }
            return false;
        }
    }

    private Optional<CursorStats> savedCursor() {
        return stats.cursors().stream()
                .filter(known -> known.name().equals(cursor))
                .findAny();
    }

    private LogReader resume(String name) throws LogException {
        CursorStats saved = savedCursor().orElse(null);
        if (saved != null && saved.truncated()) {
            streams.say("warning: records that the cursor had passed were truncated. It goes on from "
                    + saved.sequence() + ".");
        }
        if (saved != null
                && saved.sequence() > stats.nextSequence()
                && stats.damage().isEmpty()) {
            streams.say("warning: the cursor lies at " + saved.sequence()
                    + ", past the end of the log. It goes on from the end.");
        }
        return committed ? log.committedReader(name) : log.reader(name);
    }

    private void deliver(LogReader reader, GapWarnings gaps) throws IOException {
        long savedAt = System.nanoTime();
        try {
            while (reader.next() || (flush(reader) && reader.next(selection.waitAtTheEnd()))) {
                gaps.delivered(reader.sequence());
                if (selection.endsAt(reader)) {
                    stopBefore(reader.sequence());
                    return;
                }
                if (selection.hasKeyOf(reader)) {
                    printer.print(reader);
                }
                if (cursor != null && System.nanoTime() - savedAt > SAVE_NANOS) {
                    flush(reader);
                    savedAt = System.nanoTime();
                }
            }
        } catch (CorruptLogException e) {
            flush(reader);
            throw e;
        } catch (LogException e) {
            printer.flush();
            throw e;
        }
    }

    /** The reader has passed that record, and the cursor must not. */
    private void stopBefore(long sequence) throws IOException {
        printer.flush();
        if (cursor != null) {
            log.saveCursor(cursor, sequence);
        }
    }

    /** Saves the cursor after the flush, so a crash between the two repeats records and loses none. Returns true. */
    private boolean flush(LogReader reader) throws IOException {
        printer.flush();
        if (cursor != null) {
            log.saveCursor(cursor, reader);
        }
        return true;
    }
}
