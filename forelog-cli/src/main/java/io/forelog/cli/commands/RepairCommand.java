package io.forelog.cli.commands;

import io.forelog.Archives;
import io.forelog.Forelog;
import io.forelog.RepairMode;
import io.forelog.Verification;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.DamageReport;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "repair",
        description =
                "Says what each way of repairing a log would lose, or repairs it. What is removed is saved first.",
        footer = {"%nExamples:", "  forelog repair orders", "  forelog repair orders --salvage"})
final class RepairCommand extends LogCommand {
    @Option(names = "--heal", description = "Mend the log and its archive from each other, if that loses nothing.")
    boolean heal;

    @Option(names = "--truncate", description = "Keep what precedes the damage.")
    boolean truncate;

    @Option(names = "--salvage", description = "Keep all that is readable, even without a manifest.")
    boolean salvage;

    @Option(
            names = "--save-to",
            paramLabel = "DIR",
            description = "Where to save what is removed. Default: a new directory in the log's, or else in this one.")
    @Nullable
    Path saveTo;

    @Mixin
    CompressionOption compression = new CompressionOption();

    @Override
    boolean knocks() {
        return true;
    }

    @Override
    List<String> withoutOptions() {
        return List.of("--lease");
    }

    @Override
    public Integer call() throws IOException {
        if (truncate && salvage) {
            throw new Failure(Failure.USAGE, "choose one of --truncate and --salvage.");
        }
        if (heal && (truncate || salvage)) {
            throw new Failure(Failure.USAGE, "--heal goes alone. The other ways heal what they can, too.");
        }
        return heal || truncate || salvage ? repair() : listChoices();
    }

    private int listChoices() throws IOException {
        Verification found = verify();
        if (found.isIntact()) {
            return 0;
        }
        if (found.isHealable()) {
            streams().print("--heal would lose nothing.");
        }
        streams()
                .print("--truncate "
                        + (found.truncationEnd().isEmpty()
                                ? "needs a manifest, and cannot cut an archive"
                                : "would lose " + truncation(found))
                        + ".");
        streams().print("--salvage would lose " + salvage(found) + ".");
        streams().say(location + ": nothing was changed.");
        return Failure.DAMAGE;
    }

    private int repair() throws IOException {
        Path saved = saveTo == null ? newDirectoryName() : saveTo;
        RepairMode mode = salvage ? RepairMode.SALVAGE : RepairMode.TRUNCATE;
        Verification found = DamageReport.of(
                streams(),
                location,
                compression.applyTo(options()),
                "repairing",
                options -> heal
                        ? Archives.heal(location, saved, options)
                        : Forelog.repair(location, mode, saved, options));
        if (!found.isIntact()) {
            streams().say(location + ": repaired. It lost " + (truncate ? truncation(found) : salvage(found)) + ".");
            streams().print("What was removed is saved in " + saved);
            if (!found.isHealable() && isShared()) {
                warnOfLoss();
            }
        }
        return 0;
    }

    private static String truncation(Verification found) {
        long end = found.truncationEnd().orElseThrow();
        return Amounts.count(found.nextSequence() - end, "record")
                + (end == found.nextSequence() ? "" : " (" + Amounts.range(end, found.nextSequence()) + ")");
    }

    private static String salvage(Verification found) {
        return Amounts.count(found.lostBySalvage(), "record")
                + (found.lostBySalvage() == 0 ? "" : ", whose sequences become gaps");
    }

    private Path newDirectoryName() {
        Path parent = Path.of(Files.isDirectory(Path.of(location)) ? location : "");
        int number = 1;
        while (Files.exists(parent.resolve("removed-" + number))) {
            number++;
        }
        return parent.resolve("removed-" + number);
    }
}
