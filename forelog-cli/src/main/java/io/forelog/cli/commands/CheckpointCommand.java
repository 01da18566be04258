package io.forelog.cli.commands;

import io.forelog.Forelog;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "checkpoint",
        description = "Names the end of the log, to commit or roll back to later. Prints that end.",
        footer = {"%nExample:", "  forelog checkpoint orders 7"})
final class CheckpointCommand extends LogCommand {
    @Parameters(index = "1", paramLabel = "ID", description = "A number above that of every checkpoint so far.")
    long id;

    @Override
    public Integer call() throws IOException {
        try (Forelog log = openExisting()) {
            streams().print(Long.toString(log.checkpoint(id)));
        }
        return 0;
    }
}
