package io.forelog.cli.output;

import java.util.Locale;

/** Sizes, counts and ranges as people read them. */
public final class Amounts {
    private static final String UNITS = "KMGT";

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

    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
