package io.forelog.cli.commands;

import picocli.CommandLine.Parameters;

/** A command whose first argument is a log. */
abstract class LogCommand extends BaseCommand {
    @Parameters(index = "0", paramLabel = "LOG", description = "The log's directory, or a location with a scheme.")
    String location = "";

    @Override
    String location() {
        return location;
    }
}
