package io.forelog.cli.commands;

import io.forelog.LogException;
import io.forelog.LogView;
import io.forelog.cli.input.SequenceConverter;
import io.forelog.cli.input.TimeConverter;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "cursor",
        description = "Sets, deletes or prints a reader's saved position. The log may be in use.",
        footer = {
            "%nExamples:",
            "  forelog cursor orders billing --set 1000",
            "  forelog cursor orders billing --set end",
            "  forelog cursor orders billing --since 2h",
            "  forelog cursor orders billing --delete"
        })
final class CursorCommand extends LogCommand {
    @Parameters(
            index = "1",
            paramLabel = "NAME",
            description = "Up to 64 letters, digits, dots, hyphens and underscores.")
    String name = "";

    @Option(
            names = "--set",
            paramLabel = "N",
            arity = "0..1",
            description = "The next sequence to read, or start, or end.")
    @Nullable
    String set;

    @Option(
            names = "--since",
            paramLabel = "TIME",
            converter = TimeConverter.class,
            description = "Set it to the first record of this time or later.")
    @Nullable
    Instant since;

    @Option(names = "--delete", description = "Delete the cursor, so that it holds nothing back.")
    boolean delete;

    private interface Target {
        long in(LogView log) throws LogException;
    }

    @Override
    public Integer call() throws IOException {
        Target target = target();
        if (target != null && delete) {
            throw new Failure(Failure.USAGE, "give one of " + (set == null ? "--since" : "--set") + " and --delete.");
        }
        try (LogView log = target != null || delete ? openToCommit() : openView()) {
            if (target != null) {
                if (log.undatedStats().shared()) {
                    streams().say("warning: this is a shared log, and the readers of its streams use no cursors.");
                }
                MovingStart.follow(() -> save(log, target.in(log)), () -> since != null || isStart());
            } else if (delete) {
                streams()
                        .say(location + (log.deleteCursor(name) ? ": deleted the cursor " : ": there was no cursor ")
                                + name + ".");
            } else {
                Long position = log.cursors().get(name);
                if (position == null) {
                    throw new Failure(Failure.OTHER, location + ": there is no cursor " + name + ".");
                }
                streams().print(position.toString());
            }
        }
        return 0;
    }

    private boolean isStart() {
        return set != null && set.strip().equalsIgnoreCase("start");
    }

    private void save(LogView log, long sequence) throws LogException {
        log.saveCursor(name, sequence);
        streams().say(location + ": the cursor " + name + " is at " + sequence + ".");
    }

    private @Nullable Target target() throws Failure {
        Instant time = since;
        if (time != null) {
            if (set != null && !set.isEmpty()) {
                throw new Failure(Failure.USAGE, "give one of --set " + set + " and --since.");
            }
            return log -> log.sequenceAt(time);
        }
        return set == null
                ? null
                : switch (set.strip().toLowerCase(Locale.ROOT)) {
                    case "start" -> LogView::firstSequence;
                    case "end" -> LogView::nextSequence;
                    default -> fixed(set);
                };
    }

    private static Target fixed(String typed) throws Failure {
        try {
            long sequence = new SequenceConverter().convert(typed);
            return log -> sequence;
        } catch (CommandLine.TypeConversionException e) {
            throw new Failure(
                    Failure.USAGE, "--set: " + e.getMessage() + ". It also takes start, end and --since TIME.", e);
        }
    }
}
