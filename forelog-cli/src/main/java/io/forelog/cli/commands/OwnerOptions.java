package io.forelog.cli.commands;

import io.forelog.Options;
import io.forelog.cli.output.Failure;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how a command gets a log that may have an owner, and keeps it. */
final class OwnerOptions {
    static final List<String> FOR_OWNERS = List.of("--standby", "--lease");

    @Option(
            names = "--standby",
            paramLabel = "TIME",
            order = 77,
            description = "Wait this long, or forever, for the log's owner to close or fall silent.")
    @Nullable
    String standby;

    @Option(
            names = "--lease",
            paramLabel = "TIME",
            order = 78,
            description =
                    "As the owner on an object store or HDFS, count as dead after this long a silence, or with none never. Default: 10s.")
    @Nullable
    String lease;

    @Option(
            names = "--take-over",
            order = 79,
            description = "On an object store or HDFS, shut out an owner that may be running.")
    boolean takeOver;

    /** Unless asked to, a command takes no log from an owner. One that destroys finds out by a knock whether there is one. */
    Options applyTo(Options options, boolean knocks) throws Failure {
        if (takeOver && standby != null) {
            throw new Failure(
                    Failure.USAGE, "--take-over shuts the owner out, and --standby waits for it. Give one of them.");
        }
        Properties text = new Properties();
        text.setProperty("standby", Objects.requireNonNullElse(standby, "0"));
        if (lease != null) {
            text.setProperty("lease", lease);
        }
        Options given = Options.from(text);
        Options waiting = options.withStandby(given.standby()).withLease(given.lease());
        return knocks && !takeOver ? waiting : waiting.withTakeOver(takeOver);
    }
}
