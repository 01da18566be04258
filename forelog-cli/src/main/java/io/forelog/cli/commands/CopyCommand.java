package io.forelog.cli.commands;

import io.forelog.Forelog;
import io.forelog.LogPart;
import io.forelog.LogView;
import io.forelog.cli.input.SequenceConverter;
import io.forelog.cli.input.TimeConverter;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.ProgressLine;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "copy",
        description = "Copies a log, which may be in use, or a part of it, to an empty location of any kind.",
        footer = {
            "%nExamples:",
            "  forelog copy orders /backup/orders",
            "  forelog copy s3://bucket/orders-archive orders-in-february --until 2026-03-01"
        })
final class CopyCommand extends CreatingCommand {
    @Parameters(index = "1", paramLabel = "TARGET", description = "A location that holds no log.")
    String target = "";

    @Option(
            names = "--from",
            paramLabel = "N",
            converter = SequenceConverter.class,
            description = "The first sequence to copy.")
    @Nullable
    Long from;

    @Option(
            names = "--to",
            paramLabel = "N",
            converter = SequenceConverter.class,
            description = "Stop before this sequence, or where a batch ends before it.")
    @Nullable
    Long to;

    @Option(
            names = "--until",
            paramLabel = "TIME",
            converter = TimeConverter.class,
            description = "Stop before the first record of that time, or where a batch ends before it.")
    @Nullable
    Instant until;

    @Override
    List<String> withoutOptions() {
        return OwnerOptions.FOR_OWNERS;
    }

    @Override
    public Integer call() throws IOException {
        if (from != null && to != null && to < from) {
            throw new Failure(Failure.USAGE, "--to " + to + " lies before --from " + from + ".");
        }
        LogPart part = from == null ? LogPart.all() : LogPart.all().from(from);
        part = to == null ? part : part.to(to);
        part = until == null ? part : part.until(until);
        long end;
        try (ProgressLine progress = new ProgressLine(streams(), "copying")) {
            end = Forelog.copy(location, target, part, options().withProgress(progress));
        }
        String where = to == null && until == null ? "" : ", up to where a batch is known to end, before " + end;
        try (LogView copy = Forelog.openView(target)) {
            sayWhatIsLeft("copied to " + target + where, copy);
        }
        return 0;
    }
}
