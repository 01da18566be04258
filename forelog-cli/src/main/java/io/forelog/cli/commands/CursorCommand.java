package io.forelog.cli.commands;

import io.forelog.LogView;
import io.forelog.cli.input.SequenceConverter;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "cursor",
        description = "Sets, deletes or prints a reader's saved position. The log may be in use.",
        footer = {
            "%nExamples:",
            "  forelog cursor orders billing --set 1000",
            "  forelog cursor orders billing --delete"
        })
final class CursorCommand extends LogCommand {
    @Parameters(
            index = "1",
            paramLabel = "NAME",
            description = "Up to 64 letters, digits, dots, hyphens and underscores.")
    String name = "";

    @Option(
            names = "--set",
            paramLabel = "N",
            converter = SequenceConverter.class,
            description = "The next sequence to read.")
    @Nullable
    Long set;

    @Option(names = "--delete", description = "Delete the cursor, so that it holds nothing back.")
    boolean delete;

    @Override
    public Integer call() throws IOException {
        if (set != null && delete) {
            throw new Failure(Failure.USAGE, "give one of --set and --delete.");
        }
        try (LogView log = set != null || delete ? openToCommit() : openView()) {
            if (set != null) {
                log.saveCursor(name, set);
                streams().say(location + ": the cursor " + name + " is at " + set + ".");
            } else if (delete) {
                streams()
                        .say(location + (log.deleteCursor(name) ? ": deleted the cursor " : ": there was no cursor ")
                                + name + ".");
            } else {
                Long position = log.cursors().get(name);
                if (position == null) {
                    throw new Failure(Failure.OTHER, location + ": there is no cursor " + name + ".");
                }
                streams().print(position.toString());
            }
        }
        return 0;
    }
}
