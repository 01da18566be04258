package io.forelog.cli.commands;

import io.forelog.cli.output.Interruption;
import io.forelog.cli.output.StandardStreams;

/** What a command gets from the process that runs it. */
public interface Invocation {
    StandardStreams streams();

    Interruption interruption();
}
