package io.forelog.cli.commands;

import io.forelog.Options;
import picocli.CommandLine.Option;

/** For the commands that may create a log. */
final class ForceOption {
    @Option(names = "--force", order = 82, description = "Create a ring even over something else, which is then lost.")
    boolean force;

    Options applyTo(Options options) {
        return options.withProperty("ring.force", force);
    }
}
