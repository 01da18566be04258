package io.forelog.cli.commands;

import io.forelog.Options;
import java.io.IOException;
import picocli.CommandLine.Mixin;

/** A command that may create the log that is its first argument. */
abstract class CreatingCommand extends LogCommand {
    @Mixin
    ForceOption force = new ForceOption();

    @Mixin
    CompressionOption compression = new CompressionOption();

    @Override
    Options options() throws IOException {
        return compression.applyTo(force.applyTo(super.options())).withKeysRequired(true);
    }
}
