package io.forelog.cli.commands;

import io.forelog.cli.input.CountConverter;
import io.forelog.cli.input.SequenceConverter;
import io.forelog.cli.input.TimeConverter;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.Selection;
import java.io.IOException;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "read",
        description = "Prints records, one a line.",
        footer = {
            "%nExamples:",
            "  forelog read orders --from 100 --to 200",
            "  forelog read orders --since 15m --follow --format jsonl",
            "  forelog read orders --last 3 --key acme --show sequence,timestamp",
            "  forelog read orders --committed --cursor billing",
            "  forelog read tenants --stream acme"
        })
final class ReadCommand extends PrintingCommand {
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

    @Option(
            names = "--until",
            paramLabel = "TIME",
            converter = TimeConverter.class,
            description = "Stop before the first record of this time or later.")
    @Nullable
    Instant until;

    @Option(
            names = "--last",
            paramLabel = "N",
            converter = CountConverter.class,
            description = "Of the records that the other options select, print the last N.")
    @Nullable
    Long last;

    @Option(
            names = "--cursor",
            paramLabel = "NAME",
            description = "Go on from this cursor, and save it when the output is flushed.")
    @Nullable
    String cursor;

    @Option(names = "--follow", description = "Wait for more records at the end.")
    boolean follow;

    @Override
    public Integer call() throws IOException {
        if (from != null && from > to) {
            throw new Failure(Failure.USAGE, "--from " + from + " lies after --to " + to + ".");
        }
        if (from != null && since != null) {
            throw new Failure(Failure.USAGE, "give one of --from and --since.");
        }
        if (since != null && until != null && until.isBefore(since)) {
            throw new Failure(
                    Failure.USAGE,
                    "--since " + Amounts.moment(since) + " lies after --until " + Amounts.moment(until) + ".");
        }
        if (last != null && cursor != null) {
            throw new Failure(
                    Failure.USAGE,
                    "give one of --last and --cursor, or the cursor would pass records that were not printed.");
        }
        return print(new Selection(from, to, since, until, last, keyBytes(), follow), cursor);
    }
}
