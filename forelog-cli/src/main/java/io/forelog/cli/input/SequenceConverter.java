package io.forelog.cli.input;

import picocli.CommandLine;

/** Reads a sequence from the command line. */
public final class SequenceConverter implements CommandLine.ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
        try {
            long sequence = Long.parseLong(text.strip());
            if (sequence >= 0) {
                return sequence;
            }
        } catch (NumberFormatException e) {
            // Refused below.
        }
        throw new CommandLine.TypeConversionException("'" + text + "' is not a sequence: a whole number, 0 or more");
    }
}
