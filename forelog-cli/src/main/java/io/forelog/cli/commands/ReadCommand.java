package io.forelog.cli.commands;

import io.forelog.CorruptLogException;
import io.forelog.CursorStats;
import io.forelog.LogException;
import io.forelog.LogReader;
import io.forelog.LogStats;
import io.forelog.LogView;
import io.forelog.cli.input.SequenceConverter;
import io.forelog.cli.input.TimeConverter;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.GapWarnings;
import io.forelog.cli.output.RecordPrinter;
import io.forelog.cli.output.StreamPrinter;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogView;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "read",
        description = "Prints records, one a line.",
        footer = {
            "%nExamples:",
            "  forelog read orders --from 100 --to 200",
            "  forelog read orders --since 15m --follow --format jsonl",
            "  forelog read orders --committed --cursor billing",
            "  forelog read tenants --stream acme"
        })
final class ReadCommand extends LogCommand {
    private static final long SAVE_NANOS = TimeUnit.SECONDS.toNanos(1);

    @Option(
            names = "--from",
            paramLabel = "N",
            converter = SequenceConverter.class,
            description = "The first sequence to print. Default: the start of the log.")
    @Nullable
    Long from;

    @Option(
            names = "--to",
            paramLabel = "N",
            converter = SequenceConverter.class,
            description = "Stop before this sequence.")
    long to = Long.MAX_VALUE;

    @Option(
            names = "--since",
            paramLabel = "TIME",
            converter = TimeConverter.class,
            description =
                    "Start at the first record of this time or later: ISO-8601, epoch milliseconds, or an age like 15m.")
    @Nullable
    Instant since;

    @Option(names = "--committed", description = "Print committed records only.")
    boolean committed;

    @Option(
            names = "--cursor",
            paramLabel = "NAME",
            description = "Go on from this cursor, and save it when the output is flushed.")
    @Nullable
    String cursor;

    @Option(names = "--follow", description = "Wait for more records at the end.")
    boolean follow;

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (default), base64 or jsonl.")
    Format format = Format.TEXT;

    @Mixin
    StreamOption stream = new StreamOption();

    @Override
    public Integer call() throws IOException {
        if (from != null && from > to) {
            throw new Failure(Failure.USAGE, "--from " + from + " lies after --to " + to + ".");
        }
        if (from != null && since != null) {
            throw new Failure(Failure.USAGE, "give one of --from and --since.");
        }
        if (stream.name != null) {
            return readStream(stream.checkedName());
        }
        try (LogView log = cursor == null ? openView() : openToCommit()) {
            LogStats stats = log.stats();
            if (stats.shared()) {
                streams()
                        .say(
                                "warning: this is a shared log, so these are the changes of all its streams. To read one, give --stream.");
            }
            Long start = since == null ? from : Long.valueOf(log.sequenceAt(since));
            if (from != null && from > stats.nextSequence() && !follow) {
                throw new Failure(
                        Failure.OTHER,
                        location + ": there is no sequence " + from + ": the log ends before " + log.nextSequence()
                                + ".");
            }
            long first = start != null ? start : cursorPosition(stats);
            long end = Math.min(to, committed ? log.committedSequence().orElse(0) : stats.nextSequence());
            GapWarnings gaps = new GapWarnings(log, stats, first, streams());
            try (LogReader reader = open(log, stats, start)) {
                print(log, reader, gaps);
            }
            gaps.reached(Math.min(end, stats.nextSequence()));
        }
        return 0;
    }

    private int readStream(String name) throws IOException {
        if (committed || cursor != null) {
            throw new Failure(Failure.USAGE, "a stream has neither commits nor cursors.");
        }
        try (SharedLogView log = SharedLog.openView(location, options())) {
            if (log.lossMarked()) {
                warnOfLoss();
            }
            if (!follow && !log.streams().contains(name)) {
                throw new Failure(
                        Failure.OTHER,
                        location + ": there is no stream " + name + ". `forelog streams " + location + "` lists them.");
            }
            new StreamPrinter(log.stream(name), format.printer(streams()), streams()).print(from, to, since, follow);
        }
        return 0;
    }

    private long cursorPosition(LogStats stats) {
        return stats.cursors().stream()
                .filter(known -> known.name().equals(cursor))
                .mapToLong(CursorStats::sequence)
                .findAny()
                .orElse(stats.firstSequence());
    }

    private LogReader open(LogView log, LogStats stats, @Nullable Long start) throws LogException {
        long from = start == null ? stats.firstSequence() : start;
        long end = follow ? to : Math.min(to, stats.nextSequence());
        LogReader reader;
        if (cursor != null && start == null) {
            stats.cursors().stream()
                    .filter(known -> known.name().equals(cursor) && known.truncated())
                    .forEach(known -> streams()
                            .say("warning: records that the cursor had passed were truncated. It goes on from "
                                    + known.sequence() + "."));
            if (cursorPosition(stats) > stats.nextSequence() && stats.damage().isEmpty()) {
                streams()
                        .say("warning: the cursor lies at " + cursorPosition(stats)
                                + ", past the end of the log. It goes on from the end.");
            }
            reader = committed ? log.committedReader(cursor) : log.reader(cursor);
        } else {
            reader = committed ? log.committedReader(from) : log.reader(from);
        }
        return reader.endingAt(end);
    }

    private void print(LogView log, LogReader reader, GapWarnings gaps) throws IOException {
        RecordPrinter printer = format.printer(streams());
        Duration wait = follow ? ChronoUnit.FOREVER.getDuration() : Duration.ZERO;
        long savedAt = System.nanoTime();
        try {
            while (reader.next() || (flush(printer, log, reader) && reader.next(wait))) {
                gaps.delivered(reader.sequence());
                printer.print(reader);
                if (cursor != null && System.nanoTime() - savedAt > SAVE_NANOS) {
                    flush(printer, log, reader);
                    savedAt = System.nanoTime();
                }
            }
        } catch (CorruptLogException e) {
            flush(printer, log, reader);
            throw e;
        } catch (LogException e) {
            printer.flush();
            throw e;
        }
    }

    /** Saves the cursor after the flush, so a crash between the two repeats records and loses none. Returns true. */
    private boolean flush(RecordPrinter printer, LogView log, LogReader reader) throws IOException {
        printer.flush();
        if (cursor != null) {
            log.saveCursor(cursor, reader);
        }
        return true;
    }
}
