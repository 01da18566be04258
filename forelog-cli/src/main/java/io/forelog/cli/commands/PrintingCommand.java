package io.forelog.cli.commands;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.LogReader;
import io.forelog.LogView;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.Field;
import io.forelog.cli.output.LogPrinter;
import io.forelog.cli.output.RecordPrinter;
import io.forelog.cli.output.Selection;
import io.forelog.cli.output.StreamPrinter;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogView;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that prints records of a log or of a stream. */
abstract class PrintingCommand extends LogCommand {
    @Option(names = "--committed", order = 20, description = "Print committed records only.")
    boolean committed;

    @Option(names = "--key", paramLabel = "KEY", order = 21, description = "Print only the records with this key.")
    @Nullable
    String key;

    @Option(
            names = "--show",
            paramLabel = "FIELD",
            split = " *, *",
            splitSynopsisLabel = ",",
            order = 22,
            description = "Print these before each value, with tabs between: sequence, timestamp, key.")
    List<Field> fields = new ArrayList<>();

    @Option(names = "--format", paramLabel = "FORMAT", order = 23, description = "text (default), base64 or jsonl.")
    Format format = Format.TEXT;

    @Mixin
    StreamOption stream = new StreamOption();

    @Nullable
    ByteBuffer keyBytes() throws Failure {
        if (key != null && key.indexOf('\uFFFD') >= 0) {
            throw new Failure(
                    Failure.USAGE,
                    "--key is not text in this locale. Keys beyond ASCII need a UTF-8 locale, such as LC_ALL=C.UTF-8.");
        }
        return key == null ? null : UTF_8.encode(key);
    }

    /** Once a record is printed, those that a trim takes are missing from the output. */
    private static final class Noting implements RecordPrinter {
        private final RecordPrinter printer;
        boolean hasPrinted;

        Noting(RecordPrinter printer) {
            this.printer = printer;
        }

        @Override
        public void print(LogReader record) throws IOException {
            hasPrinted = true;
            printer.print(record);
        }

        @Override
        public void flush() throws IOException {
            printer.flush();
        }
    }

    int print(Selection selection, @Nullable String cursor) throws IOException {
        Noting printer = new Noting(format.printer(streams(), fields));
        BooleanSupplier mayRepeat = () -> selection.from() == null && !printer.hasPrinted;
        if (stream.name == null) {
            try (LogView log = cursor == null ? openView() : openToCommit()) {
                boolean resumes = cursor != null && log.cursors().containsKey(cursor);
                MovingStart.follow(
                        () -> new LogPrinter(log, selection, committed, cursor, printer, streams()).print(),
                        () -> !resumes && mayRepeat.getAsBoolean());
            }
            return 0;
        }
        String name = stream.checkedName();
        if (committed || cursor != null) {
            throw new Failure(Failure.USAGE, "a stream has neither commits nor cursors.");
        }
        try (SharedLogView log = SharedLog.openView(location, options())) {
            if (log.lossMarked()) {
                warnOfLoss();
            }
            if (!selection.follow() && !log.streams().contains(name)) {
                throw new Failure(
                        Failure.OTHER,
                        location + ": there is no stream " + name + ". `forelog streams " + location + "` lists them.");
            }
            MovingStart.follow(new StreamPrinter(log.stream(name), selection, printer, streams())::print, mayRepeat);
        }
        return 0;
    }
}
