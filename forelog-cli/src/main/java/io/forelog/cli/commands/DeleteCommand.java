package io.forelog.cli.commands;

import io.forelog.Forelog;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(
        name = "delete",
        description = "Deletes a log with all its records, also a damaged one. Other files stay.",
        footer = {"%nExample:", "  forelog delete orders"})
final class DeleteCommand extends LogCommand {
    @Override
    public Integer call() throws IOException {
        if (!Forelog.delete(location, options())) {
            throw new Failure(Failure.OTHER, location + ": there is no log here.");
        }
        streams().say(location + ": deleted.");
        return 0;
    }
}
