package io.forelog.cli.commands;

import io.forelog.ArchiveStats;
import io.forelog.Forelog;
import io.forelog.Internals;
import io.forelog.LogException;
import io.forelog.LogState;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.Recovery;
import io.forelog.cli.input.Destination;
import io.forelog.cli.input.LineReader;
import io.forelog.cli.input.RecordParser;
import io.forelog.cli.input.SizeConverter;
import io.forelog.cli.output.AckPrinter;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.ProgressLine;
import io.forelog.cli.output.StandardStreams;
import io.forelog.streams.SharedLog;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "append",
        description = "Appends one record a line, and creates the log if there is none.",
        footer = {
            "%nExamples:",
            "  forelog append orders orders.txt",
            "  tail -f app.log | forelog append orders --ack",
            "  forelog append tenants acme.txt --stream acme",
            "  echo '{\"key\":\"k\",\"value\":\"v\"}' | forelog append orders --format jsonl"
        })
final class AppendCommand extends CreatingCommand {
    @Parameters(index = "1", arity = "0..1", paramLabel = "FILE", description = "The input. Default: standard input.")
    String file = "-";

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (default), base64 or jsonl.")
    Format format = Format.TEXT;

    @Option(
            names = "--any-timestamp",
            description = "In jsonl, also take timestamps that do not look like milliseconds.")
    boolean anyTimestamp;

    @Option(names = "--ack", description = "Print each record's sequence once it is durable.")
    boolean ack;

    @Option(
            names = "--segment-size",
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "Start a new segment at this size, such as 1MiB.")
    long segmentSize = Options.defaults().segmentSize();

    @Mixin
    StreamOption stream = new StreamOption();

    @Option(names = "--all-streams", description = "The log is a shared one: each line, in jsonl, names its stream.")
    boolean allStreams;

    @Mixin
    BatchLimitOption batchLimit = new BatchLimitOption();

    @Mixin
    RetentionOptions retention = new RetentionOptions();

    @Mixin
    ShippingOptions shipping = new ShippingOptions();

    @Override
    public Integer call() throws Exception {
        stream.refuseWith(allStreams);
        if (allStreams && (format != Format.JSONL || ack)) {
            throw new Failure(
                    Failure.USAGE,
                    ack
                            ? "--ack prints the sequences of one stream, so give --stream NAME."
                            : "--all-streams needs --format jsonl, whose records name their streams.");
        }
        if (anyTimestamp && format != Format.JSONL) {
            throw new Failure(Failure.USAGE, "--any-timestamp needs --format jsonl, whose records have timestamps.");
        }
        if (stream.name != null && retention.dropsRecords()) {
            throw new Failure(
                    Failure.USAGE,
                    "retention applies to every stream of the log, and not only to this one. Use trim --stream, or append --all-streams if all are meant.");
        }
        boolean bounded = isRing() || retention.cap != Long.MAX_VALUE;
        Optional<String> stored = bounded || shipping.maxLag != null ? storedArchive() : Optional.empty();
        Options options = retention
                .applyTo(shipping.applyTo(
                        stored.isPresent() ? ShippingOptions.waitingForRoom(options()) : options(), stored))
                .withSegmentSize(segmentSize)
                .withBatchLimit(batchLimit.bytes);
        // The input first, so that a mistyped name or a packed file creates no log.
        try (InputStream input = openInput()) {
            LineReader lines = new LineReader(input, format.longestLine(batchLimit.bytes));
            if (file.equals("-") ? input.available() > 0 : Files.isRegularFile(Path.of(file))) {
                lines.checkStart();
            }
            if (stream.name == null && !allStreams) {
                appendToLog(lines, options);
            } else {
                appendToStreams(lines, allStreams ? null : stream.checkedName(), options);
            }
        }
        return 0;
    }

    private void appendToLog(LineReader lines, Options options) throws Exception {
        Forelog log = open(options);
        try (log) {
            sayIfCreated(log.recovery());
            append(lines, Destination.one(log), location);
            applyRetention(log::applyRetention, log.archiveStats().isPresent(), log::state);
        }
        ShippingOptions.report(location, log.archiveStats(), log.failure(), streams());
    }

    private void appendToStreams(LineReader lines, @Nullable String name, Options options) throws Exception {
        SharedLog log = openShared(options);
        try (log) {
            sayIfCreated(log.recovery());
            if (name == null) {
                append(lines, Destination.allStreams(log), location);
            } else {
                append(lines, Destination.one(log.stream(name)), location + ", stream " + name);
            }
            applyRetention(log::applyRetention, log.archiveStats().isPresent(), log::state);
        }
        ShippingOptions.report(location, log.archiveStats(), log.failure(), streams());
    }

    /** At once, since the name may be mistyped and the input endless. */
    private void sayIfCreated(Recovery recovery) {
        if (recovery.created()) {
            streams().say(location + ": created a new log.");
        }
    }

    private void append(LineReader lines, Destination log, String where) throws Exception {
        long first = log.end();
        try (ProgressLine progress = new ProgressLine(streams(), "appending");
                AckPrinter acks = new AckPrinter(log, first, ack ? streams().out() : null)) {
            acks.during(() -> appendAll(lines, log, acks, progress));
        } catch (IOException | OutOfMemoryError e) {
            throw stopped(e, lines.number(), log, first);
        }
        long next = log.sync();
        String range = next == first || allStreams ? "" : " (" + Amounts.range(first, next) + ")";
        streams().say(where + ": appended " + Amounts.count(next - first, "record") + range + ".");
    }

    /** Retention may need the archive, whose trouble must not make stored records look as if they were not. */
    private void applyRetention(Internals.Task retention, boolean hasArchive, Supplier<LogState> state)
            throws LogException {
        try {
            retention.run();
        } catch (LogException e) {
            if (!hasArchive || state.get() != LogState.OPEN) {
                throw e;
            }
            streams().say("warning: retention was not applied: " + e.getMessage());
        }
    }

    private Optional<String> storedArchive() throws IOException {
        try (LogView log = openView()) {
            return log.undatedStats().archive().map(ArchiveStats::location);
        } catch (LogException e) {
            return Optional.empty(); // There may be no log yet. Opening it reports any other trouble.
        }
    }

    private InputStream openInput() throws IOException {
        if (file.equals("-")) {
            return streams().in();
        }
        if (Files.isDirectory(Path.of(file))) {
            throw new Failure(Failure.USAGE, file + " is a directory. The log comes first, then the file to append.");
        }
        return Files.newInputStream(Path.of(file));
    }

    private long appendAll(LineReader lines, Destination log, AckPrinter acks, ProgressLine progress)
            throws IOException {
        long totalBytes = !file.equals("-") && Files.isRegularFile(Path.of(file)) ? Files.size(Path.of(file)) : 0;
        long doneBytes = 0;
        long shownBytes = 0;
        RecordParser parser =
                format.parser(batchLimit.bytes, options().encryption().isPresent(), anyTimestamp);
        for (ByteBuffer line = lines.next(); line != null; line = lines.next()) {
            doneBytes += line.remaining() + 1L;
            // Not before the first MiB, so that it stays out of the way of someone who is typing.
            if (doneBytes - shownBytes >= 1 << 20 && !(ack && streams().outIsTerminal())) {
                shownBytes = doneBytes;
                progress.advanced(doneBytes, doneBytes > totalBytes ? 0 : totalBytes);
            }
            if (parser.write(line, log)) {
                log.written();
                acks.written();
            }
        }
        return lines.number();
    }

    /** Makes the lines before the trouble durable if it can, and says how far the input got. */
    private Failure stopped(Throwable error, long line, Destination log, long first) throws LogException {
        Throwable cause = error;
        try {
            log.sync();
        } catch (LogException e) {
            cause = error instanceof LogException ? error : e;
        }
        long stored = log.end() - first;
        String count = Amounts.count(stored, "record") + (stored == 1 ? " was" : " were") + " stored";
        String message;
        if (cause instanceof LogException) {
            message = cause.getMessage() + " " + count + " for certain.";
        } else if (cause instanceof StandardStreams.ClosedPipe) {
            message = "stopped, since no one reads the acknowledgements. " + count + ".";
        } else {
            message = "line " + line + ": " + Failure.describe(cause).replaceFirst("\\.$", "") + ". " + count
                    + " before it.";
        }
        return new Failure(Failure.exitCode(cause), message, cause);
    }
}
