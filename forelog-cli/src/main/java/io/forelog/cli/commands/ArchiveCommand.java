package io.forelog.cli.commands;

import io.forelog.ArchiveStats;
import io.forelog.Archives;
import io.forelog.LogStats;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.ProgressLine;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "archive",
        description = "Ships all that is new to a log's archive, and exits: an incremental backup.",
        footer = {
            "%nExamples:",
            "  forelog archive orders s3://bucket/orders --history 7d",
            "  forelog archive orders",
            "  forelog archive orders --detach"
        })
final class ArchiveCommand extends LogCommand {
    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "LOCATION",
            description = "The archive to link. Default: the log's own.")
    @Nullable
    String archive;

    @Option(names = "--detach", description = "Bring offloaded records back, and unlink the archive.")
    boolean detach;

    @Option(names = "--force", description = "With --detach: need no archive, and drop the offloaded records.")
    boolean force;

    @Mixin
    ArchiveTermsOptions terms = new ArchiveTermsOptions();

    @Mixin
    CompressionOption compression = new CompressionOption();

    @Override
    public Integer call() throws IOException {
        if (force && !detach) {
            throw new Failure(Failure.USAGE, "--force goes with --detach.");
        }
        if (detach && (archive != null || terms.any())) {
            throw new Failure(Failure.USAGE, "--detach takes no archive, and no terms for one.");
        }
        Options options = compression.applyTo(options());
        if (detach) {
            detach(options);
        } else {
            ship(options);
        }
        return 0;
    }

    private void ship(Options options) throws IOException {
        String target = archive == null && terms.any() ? stored().location() : archive;
        ArchiveStats shipped;
        try (ProgressLine progress = new ProgressLine(streams(), "shipping")) {
            Options linked = target == null ? options : options.withArchive(terms.at(target));
            shipped = Archives.ship(location, linked.withProgress(progress));
        }
        streams()
                .say(location + ": all is shipped. The archive " + shipped.location() + " holds "
                        + Amounts.range(shipped.historySequence(), shipped.archivedSequence()) + " ("
                        + Amounts.size(shipped.bytes()) + ").");
    }

    private ArchiveStats stored() throws IOException {
        try (LogView log = openView()) {
            return log.undatedStats()
                    .archive()
                    .orElseThrow(() -> new Failure(Failure.OTHER, location + ": the log has no archive."));
        }
    }

    private void detach(Options options) throws IOException {
        String former = stored().location();
        long count;
        try (ProgressLine progress = new ProgressLine(streams(), "bringing back")) {
            count = force
                    ? Archives.detachByForce(location, options)
                    : Archives.detach(location, options.withProgress(progress));
        }
        try (LogView log = openView()) {
            LogStats stats = log.undatedStats();
            long first = stats.firstSequence();
            String effect = force
                    ? "dropped " + Amounts.range(first - count, first)
                            + (count == 0 ? "" : ", which only the archive had")
                    : "brought back " + Amounts.range(first, first + count);
            streams()
                    .say(location + ": detached, and " + effect + ". The log holds "
                            + Amounts.range(first, stats.nextSequence()) + ". The archive " + former
                            + " is left as it is.");
        }
    }
}
