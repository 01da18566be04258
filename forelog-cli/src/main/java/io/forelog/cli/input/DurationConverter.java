package io.forelog.cli.input;

import io.forelog.storage.support.TimeSpans;
import java.time.Duration;
import picocli.CommandLine;

/** Reads an option that is a length of time. */
public final class DurationConverter implements CommandLine.ITypeConverter<Duration> {

    @Override
    public Duration convert(String text) {
        return TimeSpans.parse(text)
                .orElseThrow(() -> new CommandLine.TypeConversionException(
                        "'" + text + "' is not a length of time like 30s, 15m, 1h30m or 7d"));
    }
}
