package io.forelog.zstd;

import io.forelog.codec.Codec;
import io.forelog.codec.CodecId;

/** A Zstandard frame for each piece. The library is not touched until one is needed. */
public final class ZstdCodec implements Codec {
    /** Called by {@link java.util.ServiceLoader}. */
    public ZstdCodec() {}

    @Override
    public CodecId id() {
        return CodecId.ZSTD;
    }

    @Override
    public int compress(byte[] plain, int offset, int length, byte[] into) {
        return Contexts.compress(plain, offset, length, into);
    }

    @Override
    public boolean expand(byte[] stored, int storedBytes, byte[] into, int offset, int plainBytes) {
        return Contexts.expand(stored, storedBytes, into, offset, plainBytes);
    }
}
