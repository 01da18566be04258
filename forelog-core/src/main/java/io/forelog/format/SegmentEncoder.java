package io.forelog.format;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Turns records into the bytes of one segment, in the layouts of {@link Frame} and {@link RecordDecoder}. The bytes
 * collect in one array until they are {@link #cut} off for a flush. Not thread-safe.
 *
 * <p>Batches that fit share a frame. One that does not gets frames of its own, so that dropping an unfinished batch
 * never takes a finished one along.
 */
@SuppressWarnings("ByteBufferBackingArray") // Its buffers wrap whole arrays.
public final class SegmentEncoder {
    /** The most that a record takes besides its key and value. */
    static final int RECORD_OVERHEAD = 30;

    private static final int FRAME_OVERHEAD = Frame.HEADER_BYTES + Frame.ALIGNMENT;
    private static final ByteBuffer NO_MEMORY = ByteBuffer.allocate(0);

    private final int alignment;
    private final SegmentEntry start;
    private final SegmentIndex index;
    private long nextSequence;
    private long highestTimestamp;

    /** The segment's header, until there is memory to put it in. */
    private byte @Nullable [] header;

    private ByteBuffer memory = NO_MEMORY;
    private byte[] bytes = memory.array();
    private long position;
    private int length;
    private long indexPosition = -1;

    // The frame that takes the next record. If `count` is 0, there is none.
    private int frameOffset;
    private int count;
    private int flags;
    private long firstSequence;
    private long firstTimestamp;
    private long lastTimestamp;
    private boolean inBatch;
    private boolean batchStarted;

    /** Starts a segment. */
    public SegmentEncoder(SegmentHeader header, int alignment) {
        this(SegmentEntry.empty(header), new SegmentIndex(), alignment);
        this.header = header.encode();
        this.position = 0;
    }

    /** Continues a segment. */
    public SegmentEncoder(SegmentEntry entry, SegmentIndex index, int alignment) {
        this.alignment = Math.max(Frame.ALIGNMENT, alignment);
        this.start = entry;
        this.index = index;
        this.position = entry.end();
        this.nextSequence = entry.nextSequence();
        this.highestTimestamp = entry.highestTimestamp();
    }

    /** The most bytes that a batch can take. */
    public static int mostBytes(int payloadBytes, int records) {
        return mostBytesOfBodies(payloadBytes + records * RECORD_OVERHEAD, records);
    }

    /** The same, for records that take no more than that in their frames' bodies. */
    static int mostBytesOfBodies(int bodyBytes, int records) {
        // Any two frames in a row hold nearly one full body, or more.
        int frames = 2 + bodyBytes / ((Frame.FULL_BODY_BYTES - RECORD_OVERHEAD) / 2);
        return bodyBytes + FRAME_OVERHEAD * Math.min(records, frames);
    }

    /** The most bytes that must still fit after the records up to a position: padding, an empty frame, the index. */
    public static long closingBytes(long position, int alignment) {
        return 3L * alignment + 2 * FRAME_OVERHEAD + SegmentIndex.mostBytes(position);
    }

    /** Gives the encoder memory from an earlier {@link #cut}, if it has none. */
    public void offer(ByteBuffer used) {
        if (!hasMemory()) {
            memory = used;
            bytes = used.array();
        }
    }

    public boolean hasMemory() {
        return bytes.length > 0;
    }

    /**
     * Makes room for that many more bytes, so that adding them cannot fail half-way. The array grows by doubling up to
     * {@code usualBytes}, and beyond that by what is needed.
     */
    public void reserve(int more, int usualBytes) {
        int needed = length + more + alignment + SegmentHeader.BYTES;
        if (needed > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(needed, (int) Math.min(usualBytes, 2L * needed)));
            memory = ByteBuffer.wrap(bytes);
        }
        if (header != null) {
            put(header, 0, header.length);
            header = null;
        }
    }

    /** Says that the records up to {@link #endBatch} belong together. A record outside a batch stands alone. */
    public void beginBatch(int payloadBytes, int records) {
        if (count > 0 && !fits(payloadBytes + (long) records * RECORD_OVERHEAD)) {
            closeFrame();
        }
        inBatch = true;
    }

    public boolean isInBatch() {
        return inBatch;
    }

    public void endBatch() {
        if (count > 0 && (flags & Frame.BATCH_CONTINUED) != 0) {
            closeFrame();
        }
        inBatch = false;
        batchStarted = false;
    }

    /** Starts a record, whose key and value must be {@link #put} next. A length of -1 means that there is none. */
    public void beginRecord(long sequence, long timestamp, int keyLength, int valueLength) {
        if (count > 0 && !fits((long) Math.max(0, keyLength) + Math.max(0, valueLength) + RECORD_OVERHEAD)) {
            flags |= batchStarted ? Frame.BATCH_CONTINUES : 0;
            closeFrame();
        }
        if (count == 0) {
            openFrame(sequence, timestamp);
        }
        int at = Varints.put(bytes, length, 2 * (valueLength + 1L) + (keyLength < 0 ? 0 : 1));
        if (count > 0) {
            at = Varints.put(bytes, at, Varints.zigzag(timestamp - lastTimestamp));
            if (start.rewritten()) {
                at = Varints.put(bytes, at, sequence - nextSequence);
            }
        }
        length = keyLength < 0 ? at : Varints.put(bytes, at, keyLength);
        count++;
        batchStarted = inBatch;
        lastTimestamp = timestamp;
        highestTimestamp = Math.max(highestTimestamp, timestamp);
        nextSequence = sequence + 1;
    }

    public void put(byte[] source, int offset, int bytesToCopy) {
        System.arraycopy(source, offset, bytes, length, bytesToCopy);
        length += bytesToCopy;
    }

    public void put(ByteBuffer source, int offset, int bytesToCopy) {
        source.get(offset, bytes, length, bytesToCopy);
        length += bytesToCopy;
    }

    private boolean fits(long more) {
        return length - frameOffset - Frame.HEADER_BYTES + more <= Frame.FULL_BODY_BYTES;
    }

    private void openFrame(long sequence, long timestamp) {
        index.add(sequence, end(), highestTimestamp);
        frameOffset = length;
        length += Frame.HEADER_BYTES;
        flags = (batchStarted ? Frame.BATCH_CONTINUED : 0) | (start.rewritten() ? Frame.GAPS : 0);
        firstSequence = sequence;
        firstTimestamp = timestamp;
    }

    private void closeFrame() {
        int bodyBytes = length - frameOffset - Frame.HEADER_BYTES;
        Frame.describe(memory, frameOffset, bodyBytes, flags, count, firstSequence, firstTimestamp);
        count = 0;
        pad(Frame.ALIGNMENT);
    }

    private void pad(int multiple) {
        int padded = length + (int) (-end() & (multiple - 1));
        Arrays.fill(bytes, length, padded, (byte) 0);
        length = padded;
        Frame.align(memory, frameOffset, multiple);
    }

    /** Adds a frame without records, which serves only to vouch for those before it. */
    public void addEmptyFrame() {
        addFrameWithoutRecords(0, new byte[0]);
    }

    /** Ends the segment with its index. In a rewritten segment the sequence may lie past the last record. */
    public void addIndex(long endSequence) {
        nextSequence = endSequence;
        addFrameWithoutRecords(Frame.INDEX, index.encode());
        indexPosition = position + frameOffset;
    }

    private void addFrameWithoutRecords(int kind, byte[] body) {
        reserve(2 * FRAME_OVERHEAD + body.length, 0);
        if (count > 0) {
            closeFrame();
        }
        frameOffset = length;
        length += Frame.HEADER_BYTES;
        put(body, 0, body.length);
        flags = kind | (start.rewritten() ? Frame.GAPS : 0);
        firstSequence = nextSequence;
        firstTimestamp = 0;
        closeFrame();
    }

    /**
     * Takes the bytes that have collected, padded to the alignment. The encoder is left without memory. In the middle of
     * a batch, another record of it must follow.
     */
    public EncodedFrames cut() {
        if (count > 0) {
            flags |= batchStarted ? Frame.BATCH_CONTINUES : 0;
            closeFrame();
        } else if (end() == SegmentHeader.BYTES) {
            addEmptyFrame(); // Only a frame can be padded.
        }
        pad(alignment);
        EncodedFrames frames = new EncodedFrames(memory, length, position);
        position += length;
        length = 0;
        memory = NO_MEMORY;
        bytes = memory.array();
        return frames;
    }

    /** The segment as it is when all that was {@link #cut} has been stored. */
    public SegmentEntry entry() {
        return indexPosition < 0
                ? start.endingAt(nextSequence, position, highestTimestamp, 0)
                : start.endingAt(nextSequence, indexPosition, highestTimestamp, (int) (position - indexPosition));
    }

    public SegmentIndex index() {
        return index;
    }

    /** How many bytes have collected since the last {@link #cut}. */
    public int waitingBytes() {
        return length;
    }

    /** The position after the last byte that was added. */
    public long end() {
        return position + length;
    }
}
