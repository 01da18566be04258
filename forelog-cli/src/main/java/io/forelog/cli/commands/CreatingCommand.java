package io.forelog.cli.commands;

import io.forelog.Options;
import picocli.CommandLine.Mixin;

/** A command that may create the log that is its first argument. */
abstract class CreatingCommand extends LogCommand {
    @Mixin
    ForceOption force = new ForceOption();

    @Override
    Options options() {
        return force.applyTo(super.options());
    }
}
