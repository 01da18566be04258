package io.forelog.cli.commands;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.forelog.LogStats;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Escapes;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "list",
        description = "Lists the logs below a directory or a prefix, which may be damaged or in use.",
        footer = {"%nExamples:", "  forelog list /var/lib/shop", "  forelog list s3://bucket/logs --json"})
final class ListCommand extends BaseCommand {
    /** The location comes last, so that no name can pass for other columns. */
    private static final String COLUMNS = "%-7s %-8s %12s %12s %10s %-24s  %s";

    @Parameters(
            index = "0",
            paramLabel = "ROOT",
            description = "A directory, or a location in an object store or on HDFS.")
    String root = "";

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    private int count;
    private int exitCode;

    @Override
    String location() {
        return root;
    }

    @Override
    List<String> withoutOptions() {
        return OwnerOptions.FOR_OWNERS;
    }

    @Override
    public Integer call() throws IOException {
        if (json) {
            StringWriter text = new StringWriter();
            try (JsonGenerator out = new JsonFactory().createGenerator(text)) {
                out.writeStartObject();
                out.writeStringField("root", root);
                out.writeArrayFieldStart("logs");
                search(log -> write(out, log));
                out.writeEndArray();
                out.writeEndObject();
            }
            streams().print(Escapes.json(text.toString()));
        } else {
            search(this::printRow);
            if (count == 0) {
                streams().say(root + ": there is no log here, and none below.");
            }
        }
        return exitCode;
    }

    private void search(LogFinder.Listener printer) throws IOException {
        new LogFinder(options(), log -> {
                    printer.found(log);
                    count++;
                    exitCode = exitCode == Failure.DAMAGE || log.exitCode() == 0 ? exitCode : log.exitCode();
                })
                .search(root);
    }

    private static String kindOf(LogStats stats) {
        return stats.archivedLogStart().isPresent() ? "archive" : stats.shared() ? "shared" : "plain";
    }

    private static String stateOf(LogFinder.Found log) {
        LogStats stats = log.stats();
        if (log.exitCode() != 0 || stats == null) {
            return log.exitCode() == Failure.DAMAGE ? "damaged" : "unread";
        }
        return stats.closedCleanly() ? "closed" : "unclosed";
    }

    private void printRow(LogFinder.Found log) throws IOException {
        if (count == 0) {
            streams()
                    .print(String.format(
                            Locale.ROOT, COLUMNS, "kind", "state", "first", "next", "size", "last time", "log"));
        }
        LogStats stats = log.stats();
        streams()
                .print(
                        stats == null
                                ? String.format(
                                        Locale.ROOT, COLUMNS, "-", stateOf(log), "-", "-", "-", "-", log.location())
                                : String.format(
                                        Locale.ROOT,
                                        COLUMNS,
                                        kindOf(stats),
                                        stateOf(log),
                                        stats.firstSequence(),
                                        stats.nextSequence(),
                                        Amounts.size(stats.bytes()),
                                        stats.lastTimestamp()
                                                .map(Amounts::moment)
                                                .orElse("-"),
                                        log.location()));
        String trouble = log.trouble();
        if (trouble != null) {
            streams().say("warning: " + (trouble.startsWith(log.location()) ? "" : log.location() + ": ") + trouble);
        }
    }

    private static void write(JsonGenerator out, LogFinder.Found log) throws IOException {
        out.writeStartObject();
        out.writeStringField("location", log.location());
        out.writeStringField("state", stateOf(log));
        out.writeStringField("trouble", log.trouble());
        LogStats stats = log.stats();
        if (stats != null) {
            out.writeStringField("kind", kindOf(stats));
            out.writeNumberField("firstSequence", stats.firstSequence());
            out.writeNumberField("nextSequence", stats.nextSequence());
            out.writeNumberField("bytes", stats.bytes());
            InfoJson.writeTimes(out, stats);
        }
        out.writeEndObject();
    }
}
