package io.forelog.format;

import io.forelog.storage.support.Checksum;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;

/** What the manifest and a cursor have around their content: magic, version, flags and log id, and a CRC32C. */
@SuppressWarnings("ByteBufferBackingArray") // Its buffers wrap whole arrays.
final class Envelope {
    static final int BYTES = 36;

    private static final int VERSION = 1;
    private static final int FLAGS_OFFSET = 12;

    private Envelope() {}

    static ByteBuffer start(int mostBytes, long magic, int flags, UUID logId) {
        ByteBuffer out =
                ByteBuffer.allocate(mostBytes).putLong(magic).putInt(VERSION).putInt(flags);
        return out.putLong(logId.getMostSignificantBits()).putLong(logId.getLeastSignificantBits());
    }

    static byte[] close(ByteBuffer out) {
        out.putInt(Checksum.of(out.array(), 0, out.position()));
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Checks the envelope, leaves the buffer on the content, and returns the log's id. */
    static UUID open(ByteBuffer in, long magic, int knownFlags, String what) throws FormatException {
        int end = in.limit() - 4;
        if (in.limit() < BYTES || in.getLong() != magic || in.getInt(end) != Checksum.of(in.array(), 0, end)) {
            throw FormatException.malformed(what + " fails its checksum");
        }
        int version = in.limit(end).getInt();
        int flags = in.getInt();
        if (version != VERSION || (flags & ~knownFlags) != 0) {
            throw FormatException.unsupported(
                    what + " has format version " + version + " and the flags 0x" + Integer.toHexString(flags));
        }
        return new UUID(in.getLong(), in.getLong());
    }

    static int flags(ByteBuffer opened) {
        return opened.getInt(FLAGS_OFFSET);
    }
}
