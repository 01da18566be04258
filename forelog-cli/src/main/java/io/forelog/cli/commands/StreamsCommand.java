package io.forelog.cli.commands;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Escapes;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogStats;
import io.forelog.streams.SharedLogView;
import io.forelog.streams.StreamStats;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "streams",
        description = "Lists the streams of a shared log, which may be in use.",
        footer = {"%nExamples:", "  forelog streams tenants", "  forelog streams tenants --json"})
final class StreamsCommand extends LogCommand {
    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(
            names = "--accept-loss",
            description = "After a repair or a restore, let the streams take changes again. Not for a Raft node.")
    boolean acceptLoss;

    @Override
    public Integer call() throws IOException {
        if (acceptLoss) {
            try (SharedLog log = openShared(options().withCreateIfMissing(false))) {
                boolean marked = log.lossMarked();
                log.acceptLoss();
                streams().say(location + (marked ? ": the loss is accepted." : ": there is no loss to accept."));
            }
        }
        try (SharedLogView log = SharedLog.openView(location, options())) {
            SharedLogStats whole = log.stats();
            if (json) {
                printJson(whole, log.streamStats());
            } else {
                printTable(whole, log.streamStats());
            }
            if (whole.lossMarked()) {
                warnOfLoss();
            }
        }
        return 0;
    }

    private static boolean holdsSpace(SharedLogStats whole, StreamStats stream) {
        return whole.slowestStream().filter(stream.name()::equals).isPresent();
    }

    /** The name comes last, so that no name can pass for other columns. */
    private void printTable(SharedLogStats whole, List<StreamStats> all) throws IOException {
        String columns = "%12s %12s %10s %6s %5s  %s";
        streams().print(String.format(Locale.ROOT, columns, "first", "next", "size", "values", "holds", "stream"));
        for (StreamStats stream : all) {
            streams()
                    .print(String.format(
                            Locale.ROOT,
                            columns,
                            stream.firstSequence(),
                            stream.nextSequence(),
                            Amounts.size(stream.bytes()),
                            stream.values(),
                            holdsSpace(whole, stream) ? "space" : "-",
                            stream.name()));
        }
        streams()
                .say(location + ": " + Amounts.count(all.size(), "stream") + " with "
                        + Amounts.count(whole.records(), "record") + " of " + Amounts.size(whole.liveBytes())
                        + ", in a log of " + Amounts.size(whole.log().bytes()) + ".");
    }

    private void printJson(SharedLogStats whole, List<StreamStats> all) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = new JsonFactory().createGenerator(text)) {
            out.writeStartObject();
            out.writeStringField("location", location);
            out.writeNumberField("bytes", whole.log().bytes());
            out.writeNumberField("liveBytes", whole.liveBytes());
            out.writeBooleanField("lossMarked", whole.lossMarked());
            out.writeArrayFieldStart("streams");
            for (StreamStats stream : all) {
                out.writeStartObject();
                out.writeStringField("name", stream.name());
                out.writeNumberField("firstSequence", stream.firstSequence());
                out.writeNumberField("nextSequence", stream.nextSequence());
                out.writeNumberField("bytes", stream.bytes());
                out.writeNumberField("values", stream.values());
                out.writeBooleanField("holdsSpace", holdsSpace(whole, stream));
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeEndObject();
        }
        streams().print(Escapes.json(text.toString()));
    }
}
