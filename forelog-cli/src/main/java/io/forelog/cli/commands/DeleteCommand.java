package io.forelog.cli.commands;

import io.forelog.ArchiveStats;
import io.forelog.Forelog;
import io.forelog.LogException;
import io.forelog.LogView;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import java.util.Optional;
import picocli.CommandLine.Command;

@Command(
        name = "delete",
        description = "Deletes a log with all its records, also a damaged one. Its archive and other files stay.",
        footer = {"%nExample:", "  forelog delete orders"})
final class DeleteCommand extends LogCommand {
    @Override
    public Integer call() throws IOException {
        Optional<ArchiveStats> archive = archive();
        if (!Forelog.delete(location, options())) {
            throw new Failure(Failure.OTHER, location + ": there is no log here.");
        }
        streams()
                .say(location + ": deleted."
                        + archive.map(left -> " Its archive " + left.location()
                                        + " is left, and `forelog restore` goes on from it.")
                                .orElse(""));
        return 0;
    }

    private Optional<ArchiveStats> archive() throws IOException {
        try (LogView log = openView()) {
            return log.undatedStats().archive();
        } catch (LogException e) {
            return Optional.empty(); // A log that cannot be read can still be deleted.
        }
    }
}
