package io.forelog.format;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Gives the flushes of one segment their positions, in order, once their lengths are final. It keeps the segment's index
 * and its entry, and looks at no record. Not thread-safe.
 */
public final class SegmentLayout {
    private final int alignment;
    private final SegmentIndex index;
    private SegmentEntry entry;
    private long end;

    /** The segment's header, until the first flush has taken it. */
    private @Nullable SegmentHeader header;

    /** Starts a segment. */
    public SegmentLayout(SegmentHeader header, Packing packing, int alignment) {
        this(SegmentEntry.empty(header, packing), new SegmentIndex(), alignment);
        this.header = header;
        this.end = 0;
    }

    /** Continues a segment. */
    public SegmentLayout(SegmentEntry entry, SegmentIndex index, int alignment) {
        this.alignment = Math.max(Frame.ALIGNMENT, alignment);
        this.entry = entry;
        this.index = index;
        this.end = entry.end();
    }

    /** The most bytes that must still fit after the records up to a position: padding, an empty frame, the index. */
    public static long closingBytes(long position, int alignment) {
        return 3L * alignment + 2 * BodyEncoder.FRAME_OVERHEAD + SegmentIndex.mostBytes(position);
    }

    /** The most bytes that frames take, however they are packed, if they are placed at that position or before. */
    public long mostBytes(EncodedFrames frames, long position) {
        long bytes = frames.draftBytes();
        bytes += frames.endSegment() ? SegmentIndex.mostBytes(position + bytes) : 0;
        return (bytes + alignment - 1) & -alignment;
    }

    /** Before the first flush is placed: says where the segment before this one has turned out to end. */
    public void follow(SegmentEntry predecessor) {
        header = requireNonNull(header).after(predecessor);
    }

    /** Puts the frames at the segment's end, padded to the alignment. */
    public void place(EncodedFrames frames) {
        if (header != null) {
            System.arraycopy(header.encode(), 0, frames.array(0), 0, SegmentHeader.BYTES);
            header = null;
        }
        long highestTimestamp = entry.highestTimestamp();
        long savedBytes = entry.savedBytes();
        for (FrameDraft frame : frames.drafts) {
            if (frame.count > 0) {
                index.add(frame.firstSequence, end + frame.offset, highestTimestamp);
                highestTimestamp = Math.max(highestTimestamp, frame.highestTimestamp);
                savedBytes += frame.plainBytes - frame.storedBytes;
            }
        }
        FrameDraft last = frames.last();
        if (frames.endSegment()) {
            byte[] body = index.encode();
            last.storedBytes = body.length;
            System.arraycopy(body, 0, frames.array(last.end() + alignment), last.bodyOffset, body.length);
        }
        frames.placeAt(end, alignment);
        long recordsEnd = frames.endSegment() ? end + last.offset : frames.end();
        end = frames.end();
        entry = entry.endingAt(last.nextSequence, recordsEnd, highestTimestamp, (int) (end - recordsEnd))
                .saving(savedBytes);
    }

    /** The segment as it is when all that was placed has been stored. */
    public SegmentEntry entry() {
        return entry;
    }

    public SegmentIndex index() {
        return index;
    }

    /** The position after the last byte that was placed. */
    public long end() {
        return end;
    }

    int alignment() {
        return alignment;
    }
}
