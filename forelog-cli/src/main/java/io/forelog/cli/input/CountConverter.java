package io.forelog.cli.input;

import picocli.CommandLine;

/** Reads a number of records from the command line. */
public final class CountConverter implements CommandLine.ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
        if (!text.strip().matches("[0-9]{1,18}")) {
            throw new CommandLine.TypeConversionException(
                    "'" + text + "' is not a number of records: a whole number, 0 or more");
        }
        return Long.valueOf(text.strip());
    }
}
