package io.forelog.cli.commands;

import io.forelog.cli.input.CountConverter;
import io.forelog.cli.output.Selection;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "tail",
        description = "Prints the last ten records, and then each new one until it is stopped.",
        footer = {"%nExamples:", "  forelog tail orders", "  forelog tail orders -n 100 --show sequence,timestamp"})
final class TailCommand extends PrintingCommand {
    @Option(
            names = {"-n", "--last"},
            paramLabel = "N",
            converter = CountConverter.class,
            description = "Start with this many records. Default: 10.")
    long last = 10;

    @Option(
            names = {"-f", "--follow"},
            description = "Changes nothing, since it always follows.")
    boolean follow;

    @Override
    List<String> withoutOptions() {
        return OwnerOptions.FOR_OWNERS;
    }

    @Override
    public Integer call() throws IOException {
        return print(new Selection(null, Long.MAX_VALUE, null, null, last, keyBytes(), true));
    }
}
