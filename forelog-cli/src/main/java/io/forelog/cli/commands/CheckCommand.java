package io.forelog.cli.commands;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.forelog.Options;
import io.forelog.cli.check.PlaceCheck;
import io.forelog.cli.output.Escapes;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "check",
        description =
                "Tries an empty place for all that a log needs, and cleans up. It exits 1 if the place will not do.",
        footer = {
            "%nExamples:",
            "  forelog check s3://bucket/orders",
            "  forelog check azure://account/logs/orders --json"
        })
final class CheckCommand extends BaseCommand {
    @Parameters(index = "0", paramLabel = "LOCATION", description = "A location of any kind that holds no log.")
    String location = "";

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Override
    String location() {
        return location;
    }

    @Override
    List<String> withoutOptions() {
        return List.of("--standby", "--lease", "--take-over", "--owner-name", "--expect-owner", "--key-file");
    }

    @Override
    public Integer call() throws IOException {
        List<PlaceCheck.Result> results = new ArrayList<>();
        new PlaceCheck(location, Options.defaults(), result -> {
                    results.add(result);
                    if (!json) {
                        streams()
                                .print(String.format(
                                        Locale.ROOT,
                                        "%-6s %-11s %s",
                                        result.passed() ? "ok" : "FAILED",
                                        result.name(),
                                        result.detail()));
                    }
                })
                .run();
        Optional<PlaceCheck.Result> failed =
                results.stream().filter(result -> !result.passed()).findFirst();
        if (json) {
            streams().print(Escapes.json(asJson(results, failed.isEmpty())));
        }
        streams()
                .say(location
                        + failed.map(result -> ": this place will not do: "
                                        + result.detail().replaceFirst("\\.$", "") + ".")
                                .orElse(": this place will do."));
        return failed.isEmpty() ? 0 : Failure.OTHER;
    }

    private String asJson(List<PlaceCheck.Result> results, boolean passed) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = new JsonFactory().createGenerator(text)) {
            out.writeStartObject();
            out.writeStringField("location", location);
            out.writeBooleanField("ok", passed);
            out.writeArrayFieldStart("checks");
            for (PlaceCheck.Result result : results) {
                out.writeStartObject();
                out.writeStringField("name", result.name());
                out.writeBooleanField("ok", result.passed());
                out.writeStringField("detail", result.detail());
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeEndObject();
        }
        return text.toString();
    }
}
