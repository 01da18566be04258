package io.forelog.cli.commands;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.forelog.Compression;
import io.forelog.CursorStats;
import io.forelog.LogDamage;
import io.forelog.LogStats;
import io.forelog.LogView;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Escapes;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.LogDrawing;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "info",
        description = "Describes a log, also one that is damaged or in use.",
        footer = {"%nExamples:", "  forelog info orders", "  forelog info orders --json"})
final class InfoCommand extends LogCommand {
    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        try (LogView log = openView()) {
            LogStats stats = log.stats();
            List<LogDamage> missing = log.missingSegments();
            String damage = missing.isEmpty()
                    ? stats.damage().map(LogDamage::toString).orElse(null)
                    : missing.get(0)
                            + (missing.size() == 1 ? "" : ". In all, " + missing.size() + " segments are missing");
            if (json) {
                printJson(log, stats, damage);
            } else {
                printSummary(log, stats, damage);
            }
            return damage == null ? 0 : Failure.DAMAGE;
        }
    }

    private void printSummary(LogView log, LogStats stats, @Nullable String damage) throws IOException {
        row("log", location);
        row("id", log.id().toString());
        row("storage", stats.storage());
        row(
                "records",
                Amounts.range(stats.firstSequence(), stats.nextSequence()) + "; the next is " + stats.nextSequence());
        row(
                "size",
                Amounts.size(stats.bytes()) + " in "
                        + Amounts.count(stats.segments().size(), "segment"));
        printPacking(stats);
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
            String overtaken = cursor.sequence() < stats.firstSequence()
                    ? ", overtaken by a trim"
                    : cursor.sequence() > stats.nextSequence()
                            ? ", past the end"
                            : cursor.truncated() ? ", moved back by a truncation" : "";
            row("cursor", cursor.name() + " at " + cursor.sequence() + ", lag " + cursor.lag() + overtaken);
        }
        for (Map.Entry<String, Long> hold :
                stats.holds().entrySet().stream().limit(1).toList()) {
            row("held", "from " + hold.getValue() + ", by the " + hold.getKey());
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

    private static List<String> codecs(LogStats stats) {
        return stats.compressions().stream()
                .map(codec -> codec.name().toLowerCase(Locale.ROOT))
                .toList();
    }

    private static long clearSegments(LogStats stats) {
        return stats.segments().stream()
                .filter(segment -> segment.keyId().isEmpty())
                .count();
    }

    private void row(String name, String value) throws IOException {
        streams().print(name + " ".repeat(12 - name.length()) + value);
    }

    private void printJson(LogView log, LogStats stats, @Nullable String damage) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = new JsonFactory().createGenerator(text)) {
            out.writeStartObject();
            out.writeStringField("location", location);
            out.writeStringField("id", log.id().toString());
            out.writeNumberField("firstSequence", stats.firstSequence());
            out.writeNumberField("nextSequence", stats.nextSequence());
            out.writeNumberField("segments", stats.segments().size());
            out.writeNumberField("bytes", stats.bytes());
            out.writeNumberField("plainBytes", stats.plainBytes());
            out.writeArrayFieldStart("codecs");
            for (String codec : codecs(stats)) {
                out.writeString(codec);
            }
            out.writeEndArray();
            out.writeBooleanField("encrypted", stats.encrypted());
            out.writeArrayFieldStart("keyIds");
            for (int id : stats.keyIds()) {
                out.writeNumber(id);
            }
            out.writeEndArray();
            out.writeNumberField("clearSegments", clearSegments(stats));
            out.writeStringField("storage", stats.storage());
            out.writeStringField("ownerName", stats.ownerName());
            out.writeNumberField("epoch", stats.epoch());
            out.writeBooleanField("closedCleanly", stats.closedCleanly());
            OptionalLong committed = log.committedSequence();
            out.writePOJOField("committedSequence", committed.isPresent() ? committed.getAsLong() : null);
            out.writeNumberField("compactionHorizon", stats.compactionHorizon());
            out.writeArrayFieldStart("checkpoints");
            for (Map.Entry<Long, Long> checkpoint : log.checkpoints().entrySet()) {
                out.writeStartObject();
                out.writeNumberField("id", checkpoint.getKey());
                out.writeNumberField("sequence", checkpoint.getValue());
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeArrayFieldStart("cursors");
            for (CursorStats cursor : stats.cursors()) {
                out.writeStartObject();
                out.writeStringField("name", cursor.name());
                out.writeNumberField("sequence", cursor.sequence());
                out.writeNumberField("lag", cursor.lag());
                out.writeBooleanField("truncated", cursor.truncated());
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeArrayFieldStart("holds");
            for (Map.Entry<String, Long> hold : stats.holds().entrySet()) {
                out.writeStartObject();
                out.writeStringField("holder", hold.getKey());
                out.writeNumberField("sequence", hold.getValue());
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeObjectFieldStart("backgroundFailures");
            for (Map.Entry<String, String> failure : stats.backgroundFailures().entrySet()) {
                out.writeStringField(failure.getKey(), failure.getValue());
            }
            out.writeEndObject();
            out.writeStringField("damage", damage);
            out.writeEndObject();
        }
        streams().print(Escapes.json(text.toString()));
    }
}
