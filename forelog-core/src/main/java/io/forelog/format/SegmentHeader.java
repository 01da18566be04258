package io.forelog.format;

import io.forelog.storage.SegmentId;
import io.forelog.storage.support.Checksum;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The start of a segment. With it, a log whose manifest is lost can be put together again.
 *
 * <pre>
 * 0       8         12      16     32    48         56        64            80            88       92   96
 * +-------+---------+-------+------+-----+----------+---------+-------------+-------------+--------+------+
 * | magic | version | flags | log  | own | first    | created | predecessor | predecessor | unused | CRC  |
 * |       |         |       | id   | id  | sequence | (ms)    | id          | end         | (0)    | 32C  |
 * +-------+---------+-------+------+-----+----------+---------+-------------+-------------+--------+------+
 * </pre>
 *
 * @param rewritten whether the segment replaces records that were in others, and so may have gaps
 * @param predecessor the segment that was last in the log when this one was started, or null
 */
public record SegmentHeader(
        UUID logId,
        SegmentId id,
        boolean rewritten,
        long firstSequence,
        long createdMillis,
        @Nullable SegmentId predecessor,
        long predecessorEnd) {
    public static final int BYTES = 96;

    private static final long MAGIC = 0x464F52454C4F4753L; // "FORELOGS"
    private static final int VERSION = 1;
    private static final int REWRITTEN = 1;

    SegmentHeader after(SegmentEntry before) {
        return new SegmentHeader(logId, id, rewritten, firstSequence, createdMillis, before.id(), before.end());
    }

    byte[] encode() {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES);
        bytes.putLong(MAGIC).putInt(VERSION).putInt(rewritten ? REWRITTEN : 0);
        bytes.putLong(logId.getMostSignificantBits()).putLong(logId.getLeastSignificantBits());
        bytes.putLong(id.epoch()).putLong(id.counter()).putLong(firstSequence).putLong(createdMillis);
        bytes.putLong(predecessor == null ? 0 : predecessor.epoch());
        bytes.putLong(predecessor == null ? 0 : predecessor.counter());
        bytes.putLong(predecessorEnd).putInt(0);
        return bytes.putInt(Checksum.of(bytes.array(), 0, BYTES - 4)).array();
    }

    /**
     * Returns the header at the offset, or null if there is none.
     *
     * @throws FormatException if there is one that needs a later release
     */
    public static @Nullable SegmentHeader decode(ByteBuffer source, int offset) throws FormatException {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES).put(0, source, offset, BYTES);
        if (bytes.getLong() != MAGIC || bytes.getInt(BYTES - 4) != Checksum.of(bytes.array(), 0, BYTES - 4)) {
            return null;
        }
        int version = bytes.getInt();
        int flags = bytes.getInt();
        if (version != VERSION || (flags & ~REWRITTEN) != 0) {
            throw FormatException.unsupported(
                    "a segment has format version " + version + " and the flags 0x" + Integer.toHexString(flags));
        }
        UUID logId = new UUID(bytes.getLong(), bytes.getLong());
        SegmentId id = new SegmentId(bytes.getLong(), bytes.getLong());
        long firstSequence = bytes.getLong();
        long createdMillis = bytes.getLong();
        SegmentId before = new SegmentId(bytes.getLong(), bytes.getLong());
        return firstSequence < 0
                ? null
                : new SegmentHeader(
                        logId,
                        id,
                        flags == REWRITTEN,
                        firstSequence,
                        createdMillis,
                        before.epoch() == 0 ? null : before,
                        bytes.getLong());
    }
}
