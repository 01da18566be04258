package io.forelog.format;

import io.forelog.storage.SegmentId;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;

/**
 * The frames of one flush, in one array. They come from a {@link BodyEncoder}, and go through three steps: a {@link
 * BodyPacker} packs them unless they stay plain, a {@link SegmentLayout} places them, and they are {@link #seal sealed}.
 */
@SuppressWarnings("ByteBufferBackingArray") // Its buffers wrap whole arrays.
public final class EncodedFrames {
    final List<FrameDraft> drafts;

    private ByteBuffer memory;

    // Set when they are placed.
    private long position;
    private int length;
    private int alignment;

    EncodedFrames(ByteBuffer memory, List<FrameDraft> drafts) {
        this.memory = memory;
        this.drafts = drafts;
    }

    FrameDraft last() {
        return drafts.get(drafts.size() - 1);
    }

    /** Makes the array that long, if it is shorter. */
    byte[] array(int leastBytes) {
        if (leastBytes > memory.capacity()) {
            memory = ByteBuffer.wrap(Arrays.copyOf(memory.array(), leastBytes));
        }
        return memory.array();
    }

    void placeAt(long start, int multiple) {
        position = start;
        alignment = multiple;
        length = (int) (((start + last().end() + multiple - 1) & -multiple) - start);
        array(length);
    }

    /** Writes each frame's header, with its checksums and what it vouches for. This is costly, and needs no lock. */
    public void seal(UUID logId, SegmentId segment, long syncedBytes) {
        Frame frame = new Frame(logId, segment);
        for (int i = 0; i < drafts.size(); i++) {
            FrameDraft draft = drafts.get(i);
            boolean last = i == drafts.size() - 1;
            // What lay there before may be plain records.
            Arrays.fill(memory.array(), draft.bodyOffset + draft.storedBytes, last ? length : draft.end(), (byte) 0);
            Frame.describe(memory, draft, last ? alignment : Frame.ALIGNMENT);
            frame.seal(memory, draft.offset, position + draft.offset, syncedBytes);
        }
    }

    /** The sequence after the last record. */
    public long nextSequence() {
        return last().nextSequence;
    }

    /** Whether the last frame is the segment's index. */
    public boolean endSegment() {
        return (last().flags & Frame.INDEX) != 0;
    }

    /** Their length as they are now, without the padding and the index's body that they get when they are placed. */
    public int draftBytes() {
        return last().end();
    }

    public long position() {
        return position;
    }

    public int length() {
        return length;
    }

    public long end() {
        return position + length;
    }

    public ByteBuffer bytes() {
        return memory.slice(0, length);
    }

    /** The memory underneath, which an encoder can use again once the frames are stored. */
    public ByteBuffer memory() {
        return memory;
    }
}
