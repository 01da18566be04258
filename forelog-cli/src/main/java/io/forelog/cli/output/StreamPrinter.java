package io.forelog.cli.output;

import io.forelog.LogException;
import io.forelog.LogReader;
import io.forelog.streams.LogStreamView;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Prints records of one stream of a shared log, and warns of those that a repair has removed. */
public final class StreamPrinter {
    private final LogStreamView stream;
    private final RecordPrinter printer;
    private final StandardStreams streams;

    public StreamPrinter(LogStreamView stream, RecordPrinter printer, StandardStreams streams) {
        this.stream = stream;
        this.printer = printer;
        this.streams = streams;
    }

    /** Without a sequence or a time, it starts with the stream. A stream has no index of times, so it is read up to that. */
    public void print(@Nullable Long from, long to, @Nullable Instant since, boolean follow) throws IOException {
        long next = stream.nextSequence();
        if (from != null && from > next && !follow) {
            throw new Failure(
                    Failure.OTHER, "there is no sequence " + from + ": " + stream + " ends before " + next + ".");
        }
        long expected = from == null ? stream.firstSequence() : from;
        Duration wait = follow ? ChronoUnit.FOREVER.getDuration() : Duration.ZERO;
        boolean started = since == null;
        try (LogReader reader = stream.reader(expected).endingAt(follow ? to : Math.min(to, next))) {
            while (reader.next() || (flush() && reader.next(wait))) {
                warnOfGap(expected, reader.sequence());
                expected = reader.sequence() + 1;
                started = started || !Instant.ofEpochMilli(reader.timestamp()).isBefore(since);
                if (started) {
                    printer.print(reader);
                }
            }
        } catch (LogException e) {
            printer.flush();
            throw e;
        }
        warnOfGap(expected, Math.min(to, next));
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
