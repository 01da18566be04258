package io.forelog.cli.commands;

import io.forelog.Options;
import io.forelog.cli.input.SizeConverter;
import picocli.CommandLine.Option;

/** For the commands that take records in. */
final class BatchLimitOption {
    @Option(
            names = "--batch-limit",
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "Accept records up to this size; at most 1GiB.")
    long bytes = Options.defaults().batchLimit();
}
