package io.forelog.storage.support;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** The CRC32C that guards all stored bytes. An instance can be used again, and sums up bytes that come in pieces. */
public final class Checksum {
    private final CRC32C crc = new CRC32C();

    public static int of(byte[] bytes, int from, int to) {
        return new Checksum().add(bytes, from, to).value();
    }

    public Checksum reset() {
        crc.reset();
        return this;
    }

    public Checksum add(byte[] bytes, int from, int to) {
        crc.update(bytes, from, to - from);
        return this;
    }

    /** Takes in the buffer's remaining bytes, which moves its position to its limit. */
    public Checksum add(ByteBuffer bytes) {
        crc.update(bytes);
        return this;
    }

    public int value() {
        return (int) crc.getValue();
    }
}
