package io.forelog.cli.input;

import io.forelog.storage.support.ByteSizes;
import picocli.CommandLine;

/** Reads an option that is a size. */
public final class SizeConverter implements CommandLine.ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
        return ByteSizes.parse(text)
                .orElseThrow(() -> new CommandLine.TypeConversionException(
                        "'" + text + "' is not a size like 4096, 64m or 1.5GiB"));
    }
}
