package io.forelog.cli.commands;

import io.forelog.Forelog;
import io.forelog.cli.input.SequenceConverter;
import io.forelog.cli.output.Amounts;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "trim",
        description = "Removes the records before a sequence.",
        footer = {"%nExample:", "  forelog trim orders --before 1000"})
final class TrimCommand extends LogCommand {
    @Option(
            names = "--before",
            required = true,
            paramLabel = "N",
            converter = SequenceConverter.class,
            description = "The first sequence to keep.")
    long before;

    @Override
    public Integer call() throws IOException {
        try (Forelog log = openExisting()) {
            long first = log.firstSequence();
            log.trimBefore(before);
            log.awaitDeletions();
            sayWhatIsLeft("trimmed " + Amounts.range(first, log.firstSequence()), log);
        }
        return 0;
    }
}
