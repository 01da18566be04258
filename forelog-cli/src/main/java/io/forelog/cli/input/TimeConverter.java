package io.forelog.cli.input;

import io.forelog.storage.support.TimeSpans;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import picocli.CommandLine;

/** Moments as people type them. Without a zone, the machine's is meant. */
public final class TimeConverter implements CommandLine.ITypeConverter<Instant> {
    private static final DateTimeFormatter ISO = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart()
            .appendLiteral('T')
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .optionalEnd()
            .appendPattern("[ ][XXX][XX][X]['['VV']']")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    @Override
    public Instant convert(String text) {
        return parse(text, Clock.system(ZoneId.systemDefault()));
    }

    public static Instant parse(String typed, Clock clock) {
        String text = typed.strip();
        Optional<Duration> ago = TimeSpans.parse(text.replaceFirst(" ago$", ""));
        if (ago.isPresent()) {
            return clock.instant().minus(ago.get());
        }
        try {
            if (text.matches("-?[0-9]+")) {
                return Instant.ofEpochMilli(Long.parseLong(text));
            }
            TemporalAccessor parsed =
                    ISO.parse(text.replaceFirst("(?<=^.{10}) (?=[0-9])", "T").replace(',', '.'));
            LocalTime time = Objects.requireNonNullElse(parsed.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT);
            ZoneId offset = parsed.query(TemporalQueries.offset());
            ZoneId zone = offset != null
                    ? offset
                    : Objects.requireNonNullElse(parsed.query(TemporalQueries.zone()), clock.getZone());
            return LocalDate.from(parsed).atTime(time).atZone(zone).toInstant();
        } catch (DateTimeException | NumberFormatException e) {
            throw new CommandLine.TypeConversionException(
                    "'" + typed + "' is not a time like 2026-03-01, 2026-03-01T14:30,"
                            + " 2026-03-01T14:30:00Z, 1772375400000 (milliseconds) or 15m (ago)");
        }
    }
}
