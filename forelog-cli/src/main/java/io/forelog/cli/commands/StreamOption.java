package io.forelog.cli.commands;

import static java.util.Objects.requireNonNull;

import io.forelog.cli.output.Failure;
import io.forelog.streams.Changes;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** For the commands that work on one stream of a shared log. */
final class StreamOption {
    @Option(names = "--stream", paramLabel = "NAME", description = "The log is a shared one: use this stream of it.")
    @Nullable
    String name;

    /** Before any log is created. */
    String checkedName() throws Failure {
        try {
            new Changes().drop(requireNonNull(name));
            return name;
        } catch (IllegalArgumentException e) {
            throw new Failure(Failure.USAGE, "--stream: " + e.getMessage() + ".");
        }
    }
}
