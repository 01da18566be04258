package io.forelog.codec;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The codecs that the format knows, with the numbers that it stores. */
public enum CodecId {
    NONE(0),
    DEFLATE(1),
    LZ4(2),
    ZSTD(3);

    private static final CodecId[] ALL = values();

    private final int number;

    CodecId(int number) {
        this.number = number;
    }

    public static @Nullable CodecId numbered(long number) {
        for (CodecId id : ALL) {
            if (id.number == number) {
                return id;
            }
        }
        return null;
    }

    public int number() {
        return number;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
