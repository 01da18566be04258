package io.forelog.cli.commands;

import static java.util.Objects.requireNonNull;

import io.forelog.Forelog;
import io.forelog.cli.input.DurationConverter;
import io.forelog.cli.input.SequenceConverter;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "trim",
        description = "Removes the records before a sequence, or the old ones.",
        footer = {"%nExamples:", "  forelog trim orders --before 1000", "  forelog trim orders --older-than 7d"})
final class TrimCommand extends LogCommand {
    @Option(
            names = "--before",
            paramLabel = "N",
            converter = SequenceConverter.class,
            description = "The first sequence to keep.")
    @Nullable
    Long before;

    @Option(
            names = "--older-than",
            paramLabel = "AGE",
            converter = DurationConverter.class,
            description = "Keep the first record that is no older than this, and all after it.")
    @Nullable
    Duration age;

    @Override
    public Integer call() throws IOException {
        if ((before == null) == (age == null)) {
            throw new Failure(Failure.USAGE, "give one of --before and --older-than.");
        }
        try (Forelog log = openExisting()) {
            long first = log.firstSequence();
            log.trimBefore(
                    age == null
                            ? requireNonNull(before)
                            : log.sequenceAt(Instant.now().minus(age)));
            log.awaitDeletions();
            sayWhatIsLeft("trimmed " + Amounts.range(first, log.firstSequence()), log);
        }
        return 0;
    }
}
