package io.forelog.cli.commands;

import io.forelog.Forelog;
import io.forelog.LogStats;
import io.forelog.Options;
import io.forelog.cli.input.DurationConverter;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.ProgressLine;
import java.io.IOException;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "compact",
        description = "Removes each record that a later one with the same key has superseded.",
        footer = {"%nExample:", "  forelog compact accounts --tombstone-age 7d"})
final class CompactCommand extends LogCommand {
    @Option(
            names = "--tombstone-age",
            paramLabel = "AGE",
            converter = DurationConverter.class,
            description = "Remove a key's last tombstone too at this age. Default: never.")
    Duration tombstoneAge = Options.defaults().tombstoneAge();

    @Mixin
    CompressionOption compression = new CompressionOption();

    @Override
    public Integer call() throws IOException {
        ProgressLine progress = new ProgressLine(streams(), "compacting");
        try (progress;
                Forelog log = open(compression
                        .applyTo(options())
                        .withKeysRequired(true)
                        .withCreateIfMissing(false)
                        .withTombstoneAge(tombstoneAge)
                        .withProgress(progress))) {
            long bytes = log.undatedStats().bytes();
            long removed = log.compact();
            progress.erase();
            LogStats after = log.undatedStats();
            String held =
                    after.compactionHorizon() >= after.nextSequence() || after.firstSequence() == after.nextSequence()
                            ? ""
                            : " A cursor, a checkpoint or the committed position keeps the records from "
                                    + Math.max(after.firstSequence(), after.compactionHorizon()) + " on.";
            streams()
                    .say(location + ": removed " + Amounts.count(removed, "record") + ", from " + Amounts.size(bytes)
                            + " to " + Amounts.size(after.bytes()) + "." + held);
        }
        return 0;
    }
}
