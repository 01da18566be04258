package io.forelog.cli.commands;

import static java.util.Objects.requireNonNull;

import io.forelog.LogView;
import io.forelog.cli.input.SequenceConverter;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "commit",
        description = "Declares records final, so that they can no longer be truncated. The log may be in use.",
        footer = {"%nExamples:", "  forelog commit orders --checkpoint 7", "  forelog commit orders --before 1000"})
final class CommitCommand extends LogCommand {
    @Option(names = "--checkpoint", paramLabel = "ID", description = "Commit the records before this checkpoint.")
    @Nullable
    Long checkpoint;

    @Option(
            names = "--before",
            paramLabel = "N",
            converter = SequenceConverter.class,
            description = "Commit the records before this sequence.")
    @Nullable
    Long before;

    @Override
    public Integer call() throws IOException {
        if ((checkpoint == null) == (before == null)) {
            throw new Failure(Failure.USAGE, "give one of --checkpoint and --before.");
        }
        try (LogView log = openToCommit()) {
            if (checkpoint != null) {
                log.commitCheckpoint(checkpoint);
            } else {
                log.commitBefore(requireNonNull(before));
            }
            streams()
                    .say(location + ": all records before "
                            + log.committedSequence().orElseThrow() + " are committed.");
        }
        return 0;
    }
}
