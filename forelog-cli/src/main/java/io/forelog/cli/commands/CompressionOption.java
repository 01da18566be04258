package io.forelog.cli.commands;

import io.forelog.Compression;
import io.forelog.Options;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** For the commands that write records. */
final class CompressionOption {
    @Option(
            names = "--compression",
            paramLabel = "CODEC",
            order = 70,
            description = "none, deflate, lz4 or zstd. Default: none for new records; those written again keep theirs.")
    @Nullable
    Compression compression;

    Options applyTo(Options options) {
        return compression == null ? options : options.withCompression(compression);
    }
}
