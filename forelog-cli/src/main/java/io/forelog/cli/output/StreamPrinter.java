package io.forelog.cli.output;

import static java.util.Objects.requireNonNullElse;

import io.forelog.LogException;
import io.forelog.LogReader;
import io.forelog.streams.LogStreamView;
import java.io.IOException;

/**
 * Prints records of one stream of a shared log, and warns of those that a repair has removed. A stream has no index of times, so it is
 * read up to one.
 */
public final class StreamPrinter {
    private final LogStreamView stream;
    private final Selection selection;
    private final RecordPrinter printer;
    private final StandardStreams streams;

    public StreamPrinter(LogStreamView stream, Selection selection, RecordPrinter printer, StandardStreams streams) {
        this.stream = stream;
        this.selection = selection;
        this.printer = printer;
        this.streams = streams;
    }

    public void print() throws IOException {
        long next = stream.nextSequence();
        if (selection.startsAfter(next)) {
            throw new Failure(
                    Failure.OTHER,
                    "there is no sequence " + selection.from() + ": " + stream + " ends before " + next + ".");
        }
        long end = Math.min(selection.to(), next);
        long start = requireNonNullElse(selection.from(), stream.firstSequence());
        long unwanted = 0;
        Long last = selection.last();
        if (last != null && selection.key() == null && selection.since() == null && selection.until() == null) {
            start = Math.max(start, end - last);
        } else if (last != null) {
            unwanted = count(start, end) - last;
        }
        try {
            print(start, end, unwanted);
        } finally {
            printer.flush();
        }
    }

    private long count(long start, long end) throws LogException {
        long count = 0;
        boolean started = false;
        try (LogReader reader = stream.reader(start).endingAt(end)) {
            while (reader.next() && !selection.endsAt(reader)) {
                started = started || selection.startsBy(reader);
                count += started && selection.hasKeyOf(reader) ? 1 : 0;
            }
        }
        return count;
    }

    /** Leaves out the first {@code unwanted} of the selected records. */
    private void print(long start, long end, long unwanted) throws IOException {
        long expected = start;
        long selected = 0;
        boolean started = false;
        try (LogReader reader = stream.reader(start).endingAt(selection.follow() ? selection.to() : end)) {
            while (reader.next() || (flush() && reader.next(selection.waitAtTheEnd()))) {
                warnOfGap(expected, reader.sequence());
                if (selection.endsAt(reader)) {
                    return;
                }
                expected = reader.sequence() + 1;
                started = started || selection.startsBy(reader);
                if (started && selection.hasKeyOf(reader) && ++selected > unwanted) {
                    printer.print(reader);
                }
            }
        }
        warnOfGap(expected, end);
    }

    private boolean flush() throws IOException {
        printer.flush();
        return true;
    }

    private void warnOfGap(long from, long to) {
        if (from < to) {
            streams.say("warning: the stream has lost " + Amounts.range(from, to) + ".");
        }
    }
}
