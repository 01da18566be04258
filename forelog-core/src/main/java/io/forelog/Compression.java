package io.forelog;

/**
 * How new records are compressed. Records that are flushed together are compressed together, up to 32 KiB of them; what
 * would shrink by less than an eighth is stored as it is. Readers need no option, but they need the codec's artifact.
 */
public enum Compression {
    /** Records are stored as they are. */
    NONE,
    /** Deflate from the JDK, at level 1. It needs no other artifact, and is the slowest. */
    DEFLATE,
    /** LZ4, which is the fastest and shrinks least. It needs {@code io.forelog:forelog-lz4}. */
    LZ4,
    /** Zstandard at level 1, which shrinks most. It needs {@code io.forelog:forelog-zstd}. */
    ZSTD
}
