package io.forelog.cli.commands;

import io.forelog.Forelog;
import io.forelog.cli.input.SequenceConverter;
import io.forelog.cli.output.Amounts;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "truncate",
        description = "Removes a record and all after it.",
        footer = {"%nExample:", "  forelog truncate orders --from 1000"})
final class TruncateCommand extends LogCommand {
    @Option(
            names = "--from",
            required = true,
            paramLabel = "N",
            converter = SequenceConverter.class,
            description = "The first sequence to remove.")
    long from;

    @Override
    public Integer call() throws IOException {
        try (Forelog log = openExisting()) {
            long next = log.nextSequence();
            log.truncateFrom(from);
            sayWhatIsLeft("removed " + Amounts.range(from, next), log);
        }
        return 0;
    }
}
