package io.forelog.cli.commands;

import io.forelog.ArchiveStats;
import io.forelog.Compression;
import io.forelog.CursorStats;
import io.forelog.LogDamage;
import io.forelog.LogException;
import io.forelog.LogStats;
import io.forelog.LogView;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.LogDrawing;
import io.forelog.streams.SharedLogStats;
import io.forelog.streams.SharedLogView;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "info",
        description = "Describes a log, also one that is damaged or in use.",
        footer = {"%nExamples:", "  forelog info orders", "  forelog info orders --json"})
final class InfoCommand extends LogCommand {
    private static final int ARCHIVE_SECONDS = 15;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Override
    List<String> withoutOptions() {
        return OwnerOptions.FOR_OWNERS;
    }

    @Override
    public Integer call() throws IOException {
        try (LogView log = openView()) {
            LogStats stats = log.stats();
            String damage = damageOf(log, stats);
            damage = damage == null ? damageInArchive(log) : damage;
            if (json) {
                streams().print(InfoJson.of(location, log, stats, damage));
            } else {
                printSummary(log, stats, damage);
            }
            return damage == null ? 0 : Failure.DAMAGE;
        }
    }

    /** What shows without reading a sealed segment. */
    static @Nullable String damageOf(LogView log, LogStats stats) throws LogException {
        List<LogDamage> missing = log.missingSegments();
        return missing.isEmpty() ? stats.damage().map(LogDamage::toString).orElse(null) : describe(missing);
    }

    private static String describe(List<LogDamage> missing) {
        return missing.get(0) + (missing.size() == 1 ? "" : ". In all, " + missing.size() + " segments are missing");
    }

    /** The log is described all the same while its archive is away or hangs. */
    private @Nullable String damageInArchive(LogView log) throws IOException {
        FutureTask<List<LogDamage>> look = new FutureTask<>(log::missingArchiveSegments);
        Thread thread = new Thread(look, "forelog-archive-look");
        thread.setDaemon(true);
        thread.start();
        try {
            List<LogDamage> missing = look.get(ARCHIVE_SECONDS, TimeUnit.SECONDS);
            return missing.isEmpty() ? null : describe(missing);
        } catch (ExecutionException | TimeoutException e) {
            String why = e.getCause() == null
                    ? location + ": it has not answered in " + ARCHIVE_SECONDS + " seconds."
                    : String.valueOf(e.getCause().getMessage());
            streams().say("warning: the archive was not checked: " + why);
            return null;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private void printSummary(LogView log, LogStats stats, @Nullable String damage) throws IOException {
        row("log", location);
        row("id", log.id().toString());
        row("storage", stats.storage());
        if (stats.shared()) {
            row("kind", "shared: its records are the changes of the streams that `forelog streams` lists");
        }
        row(
                "records",
                Amounts.range(stats.firstSequence(), stats.nextSequence()) + "; the next is " + stats.nextSequence());
        if (stats.firstTimestamp().isPresent()) {
            row("first time", Amounts.moment(stats.firstTimestamp().get()));
        }
        if (stats.lastTimestamp().isPresent()) {
            row("last time", Amounts.moment(stats.lastTimestamp().get()));
        }
        row(
                "size",
                Amounts.size(stats.bytes()) + " in "
                        + Amounts.count(stats.segments().size(), "segment"));
        printPacking(stats);
        printArchive(stats);
        row(
                "owner",
                (stats.ownerName().isEmpty() ? "" : stats.ownerName() + ", ") + "epoch " + stats.epoch()
                        + (stats.closedCleanly() ? ", closed cleanly" : ", running or crashed"));
        OptionalLong committed = log.committedSequence();
        if (committed.isPresent()) {
            row("committed", "before " + committed.getAsLong());
        }
        if (stats.compactionHorizon() > 0) {
            row("compacted", "before " + stats.compactionHorizon());
        }
        for (Map.Entry<Long, Long> checkpoint : log.checkpoints().entrySet()) {
            row("checkpoint", checkpoint.getKey() + " at " + checkpoint.getValue());
        }
        for (CursorStats cursor : stats.cursors()) {
            String overtaken = cursor.sequence() < stats.firstSequence() && !stats.shared()
                    ? ", overtaken by a trim"
                    : cursor.sequence() > stats.nextSequence()
                            ? ", past the end"
                            : cursor.truncated() ? ", moved back by a truncation" : "";
            row(
                    "cursor",
                    cursor.name() + " at " + cursor.sequence() + ", lag " + cursor.lag() + overtaken + behind(cursor));
        }
        for (Map.Entry<String, Long> hold :
                stats.holds().entrySet().stream().limit(1).toList()) {
            row(
                    stats.shared() ? "retention" : "held",
                    (stats.shared() ? "stops at " : "from ") + hold.getValue() + ", by the " + hold.getKey());
        }
        if (stats.shared()) {
            printStreams();
        }
        if (stats.purgePending()) {
            row("purge", "not finished");
        }
        for (Map.Entry<String, String> failure : stats.backgroundFailures().entrySet()) {
            row("failing", failure.getKey() + ": " + failure.getValue() + ".");
        }
        if (damage != null) {
            row("damage", damage + ". Run `forelog repair " + location + "` to see your options.");
        }
        for (String line : LogDrawing.of(stats, committed)) {
            streams().print(line);
        }
    }

    /** The rest is described all the same without the keys, or with damage. */
    private void printStreams() throws IOException {
        SharedLogStats all;
        try (SharedLogView log = openSharedView()) {
            all = log.stats();
        } catch (LogException e) {
            streams().say("warning: the streams were not read: " + e.getMessage());
            return;
        }
        row(
                "streams",
                all.streams() + ", with " + Amounts.count(all.records(), "record") + " of "
                        + Amounts.size(all.liveBytes()));
        for (String stream : all.streamsHoldingSpace()) {
            row("held", "by the stream " + stream);
        }
        for (CursorStats cursor : all.slowestCursor().stream().toList()) {
            row(
                    "slowest",
                    "cursor " + cursor.name() + ", lag " + cursor.lag() + behind(cursor) + ", of the stream "
                            + all.streamOfSlowestCursor().orElseThrow());
        }
    }

    private static String behind(CursorStats cursor) {
        return cursor.lag() == 0
                ? ""
                : "; " + Amounts.size(cursor.lagBytes())
                        + cursor.lagTime()
                                .map(age -> " and " + Amounts.time(age))
                                .orElse("") + " behind";
    }

    private void printPacking(LogStats stats) throws IOException {
        boolean compressed = !Set.of(Compression.NONE).containsAll(stats.compressions());
        if (compressed || stats.encrypted()) {
            row("plain size", Amounts.size(stats.plainBytes()));
        }
        if (compressed) {
            row("compression", String.join(", ", codecs(stats)));
        }
        if (stats.encrypted()) {
            long clear = clearSegments(stats);
            String ids = stats.keyIds().stream().map(String::valueOf).collect(Collectors.joining(", "));
            row(
                    "encryption",
                    (ids.isEmpty()
                                    ? "on; no record has a key yet"
                                    : (stats.keyIds().size() == 1 ? "key " : "keys ") + ids)
                            + (clear == 0 ? "" : "; " + Amounts.count(clear, "segment") + " in the clear"));
        }
    }

    private void printArchive(LogStats stats) throws IOException {
        OptionalLong logStart = stats.archivedLogStart();
        if (logStart.isPresent()) {
            row(
                    "archive of",
                    "a log that starts at " + logStart.getAsLong() + "; its history has "
                            + Amounts.range(stats.firstSequence(), logStart.getAsLong()));
            if (stats.incompleteArchive()) {
                row("incomplete", "until its log has caught up, a restore needs --force");
            }
        }
        ArchiveStats archive = stats.archive().orElse(null);
        if (archive == null) {
            return;
        }
        row("archive", archive.location());
        row(
                "archived",
                Amounts.range(archive.historySequence(), archive.archivedSequence()) + ", "
                        + Amounts.size(archive.bytes())
                        + (archive.history().isZero()
                                ? ""
                                : "; trimmed ones stay for " + Amounts.time(archive.history())));
        row(
                "local",
                Amounts.range(archive.localSequence(), stats.nextSequence())
                        + (archive.localBytes().orElse(Long.MAX_VALUE) == Long.MAX_VALUE
                                ? ""
                                : "; offloaded beyond "
                                        + Amounts.size(archive.localBytes().getAsLong())));
        row(
                "lag",
                Amounts.count(archive.lagRecords(), "record")
                        + (archive.lagRecords() == 0
                                ? ""
                                : ", " + Amounts.size(archive.lagBytes()) + ", " + Amounts.time(archive.lag()))
                        + (archive.cutPending() ? "; a truncation is yet to follow" : ""));
        if (archive.skipping() || archive.skippedRecords() > 0) {
            row(
                    "skipped",
                    Amounts.count(archive.skippedRecords(), "trimmed record") + " so far"
                            + (archive.skipping()
                                    ? "; until it has caught up, a restore ends before " + archive.archivedSequence()
                                    : ""));
        }
        if (archive.incomplete()) {
            row(
                    "incomplete",
                    "records have left the archive ahead of time. Until it has caught up, a restore needs --force");
        }
        if (archive.nextRewrite().isPresent()) {
            row(
                    "cleaning",
                    "waits for the history, until "
                            + Amounts.moment(archive.nextRewrite().get()));
        }
    }

    static List<String> codecs(LogStats stats) {
        return stats.compressions().stream()
                .map(codec -> codec.name().toLowerCase(Locale.ROOT))
                .toList();
    }

    static long clearSegments(LogStats stats) {
        return stats.segments().stream()
                .filter(segment -> segment.keyId().isEmpty())
                .count();
    }

    private void row(String name, String value) throws IOException {
        streams().print(name + " ".repeat(12 - name.length()) + value);
    }
}
