package io.forelog.cli.output;

import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;

/** Sizes, counts and ranges as people read them. */
public final class Amounts {
    private static final String UNITS = "KMGT";
    private static final DateTimeFormatter MOMENT =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    private Amounts() {}

    public static String range(long first, long next) {
        if (first == next) {
            return "no records";
        }
        return next - first == 1 ? "sequence " + first : "sequences " + first + " to " + (next - 1);
    }

    public static String size(long bytes) {
        int power = Math.min(UNITS.length(), (63 - Long.numberOfLeadingZeros(bytes | 1)) / 10);
        return power == 0
                ? bytes + " B"
                : String.format(Locale.ROOT, "%.1f %ciB", bytes / Math.pow(1024, power), UNITS.charAt(power - 1));
    }

    /** In its two largest units, as the options take it. */
    public static String time(Duration time) {
        if (time.toDays() > 0) {
            return time.toDays() + "d" + (time.toHoursPart() == 0 ? "" : time.toHoursPart() + "h");
        }
        if (time.toHours() > 0) {
            return time.toHours() + "h" + (time.toMinutesPart() == 0 ? "" : time.toMinutesPart() + "m");
        }
        if (time.toMinutes() > 0) {
            return time.toMinutes() + "m" + (time.toSecondsPart() == 0 ? "" : time.toSecondsPart() + "s");
        }
        return time.toSeconds() > 0 ? time.toSeconds() + "s" : time.toMillis() + "ms";
    }

    /** In UTC and always with milliseconds, so that a column of them lines up. */
    public static String moment(Instant time) {
        return MOMENT.format(time);
    }

    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
