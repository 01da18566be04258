package io.forelog.cli.commands;

import io.forelog.CorruptLogException;
import io.forelog.Forelog;
import io.forelog.LogException;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.cli.imports.Finding;
import io.forelog.cli.imports.ForeignLog;
import io.forelog.cli.imports.ParallelParts;
import io.forelog.cli.imports.PartReader;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.ProgressLine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "import",
        description = "Converts Spark Streaming's or Apex Malhar's log into a new one, and leaves the source as it is.",
        footer = {
            "%nExamples:",
            "  forelog import spark checkpoint/receivedData/0 blocks",
            "  forelog import spark checkpoint/receivedBlockMetadata events --unbatch",
            "  forelog import malhar state/wal orders --include-tmp"
        })
final class ImportCommand extends BaseCommand {
    private static final String PARTIAL =
            "The log holds only a part of the source: remove it with `forelog delete` before you try again.";

    enum Kind {
        SPARK,
        MALHAR
    }

    @Parameters(index = "0", paramLabel = "spark|malhar", description = "The system that wrote the source.")
    Kind kind = Kind.SPARK;

    @Parameters(
            index = "1",
            paramLabel = "SOURCE",
            description = "Spark's directory of log-* files, or the path of Malhar's files up to _0.")
    Path source = Path.of("");

    @Parameters(index = "2", paramLabel = "LOG", description = "A location that holds no records.")
    String location = "";

    @Option(names = "--unbatch", description = "Spark: split the driver's batched records.")
    boolean unbatch;

    @Option(
            names = "--include-tmp",
            description = "Malhar: import temporary parts too. They may have been rolled back.")
    boolean includeTmp;

    @Option(names = "--keep-zeros", description = "Take a run of zeros for empty records instead of damage.")
    boolean keepZeros;

    @Mixin
    BatchLimitOption batchLimit = new BatchLimitOption();

    @Mixin
    ForceOption force = new ForceOption();

    private long damage;

    @Override
    String location() {
        return location;
    }

    @Mixin
    CompressionOption compression = new CompressionOption();

    @Override
    public Integer call() throws IOException {
        if (kind == Kind.SPARK ? includeTmp : unbatch) {
            throw new Failure(Failure.USAGE, "--unbatch is for Spark's logs, and --include-tmp for Malhar's.");
        }
        Options options = compression
                .applyTo(force.applyTo(options()))
                .withKeysRequired(true)
                .withBatchLimit(batchLimit.bytes);
        ForeignLog found = kind == Kind.SPARK ? ForeignLog.ofSpark(source) : ForeignLog.ofMalhar(source, includeTmp);
        refuseTarget(found);
        try (Forelog log = open(options)) {
            requireEmpty(log);
            found.findings().forEach(this::report);
            interruption().closes(location, log, PARTIAL);
            long first = log.nextSequence();
            try {
                copy(found, log);
            } catch (IOException e) {

                throw new Failure(Failure.exitCode(e), Failure.describe(e) + " " + PARTIAL, e);
            }
            streams()
                    .say(location + ": imported " + Amounts.count(log.sync() - first, "record") + " from "
                            + Amounts.count(found.files().size(), "file")
                            + (damage == 0
                                    ? "."
                                    : ". The source is damaged in " + Amounts.count(damage, "place")
                                            + ", so records may be missing."));
        }
        return damage == 0 ? 0 : Failure.DAMAGE;
    }

    /** Through a view, since opening a log would change it. */
    private void refuseTarget(ForeignLog found) throws IOException {
        if (Files.isDirectory(Path.of(location)) && Files.isSameFile(Path.of(location), found.directory())) {
            throw new Failure(Failure.USAGE, location + " holds the source. Import into another place.");
        }
        try (LogView view = openView()) {
            requireEmpty(view);
        } catch (CorruptLogException e) {
            throw e;
        } catch (LogException e) {
            // There is none, or opening will say what else is wrong.
        }
    }

    private void requireEmpty(LogView log) throws IOException {
        if (log.firstSequence() < log.nextSequence()) {
            throw new Failure(
                    Failure.OTHER, location + ": the log holds records already. Import into an empty location.");
        }
    }

    private void copy(ForeignLog found, Forelog log) throws IOException {
        long totalBytes =
                found.files().stream().mapToLong(ForeignLog.Part::bytes).sum();
        long doneBytes = 0;
        try (ProgressLine progress = new ProgressLine(streams(), "importing");
                ParallelParts chunks =
                        new ParallelParts(found.files(), new PartReader.Rules(unbatch, keepZeros, batchLimit.bytes))) {
            for (PartReader.Chunk chunk = chunks.next(); chunk != null; chunk = chunks.next()) {
                if (chunk.records().size() > 0) {
                    log.write(chunk.records());
                }
                if (!chunk.findings().isEmpty()) {
                    progress.erase();
                    chunk.findings().forEach(this::report);
                }
                doneBytes += chunk.bytes();
                progress.advanced(doneBytes, totalBytes);
            }
        }
    }

    private void report(Finding finding) {
        damage += finding.isDamage() ? 1 : 0;
        streams().say((finding.isDamage() ? "damage: " : "warning: ") + finding.text() + ".");
    }
}
