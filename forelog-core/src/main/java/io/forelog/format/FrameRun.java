package io.forelog.format;

import java.util.Arrays;

/**
 * Intact plain frames in one buffer whose records follow each other, with what a {@link RecordDecoder} needs of their
 * headers. It goes through them without a look at anything else. One thread fills a run, and then another may have it.
 */
public final class FrameRun {
    static final int POSITION = 0;
    static final int BODY_BYTES = 1;
    static final int COUNT = 2;
    static final int SEQUENCE = 3;
    static final int TIMESTAMP = 4;
    static final int FIELDS = 5;

    private static final int MOST_FRAMES = 1024;

    /** The position of the buffer's first byte. */
    final long base;

    long[] fields = new long[40 * FIELDS];
    int length;

    private long end;
    private long nextSequence;
    private boolean ended;

    public FrameRun(long base) {
        this.base = base;
    }

    /** Offers the frame after the one that was offered last. The run ends before the first that does not suit it. */
    public void add(Frame frame) {
        ended |= frame.isPacked()
                || frame.isIndex()
                || frame.hasGaps()
                || (length > 0 && frame.firstSequence() != nextSequence)
                || length == MOST_FRAMES * FIELDS;
        if (ended || frame.count() == 0) {
            return;
        }
        if (length == fields.length) {
            fields = Arrays.copyOf(fields, 2 * length);
        }
        fields[length + POSITION] = frame.position();
        fields[length + BODY_BYTES] = frame.bodyBytes();
        fields[length + COUNT] = frame.count();
        fields[length + SEQUENCE] = frame.firstSequence();
        fields[length + TIMESTAMP] = frame.firstTimestamp();
        length += FIELDS;
        end = frame.end();
        nextSequence = frame.firstSequence() + frame.count();
    }

    /** Where the fields of the frame at that position are, or -1 if it is not in the run. */
    int find(long position) {
        int at = 0;
        while (at < length && fields[at + POSITION] < position) {
            at += FIELDS;
        }
        return at < length && fields[at + POSITION] == position ? at : -1;
    }

    /** The position after the last frame. */
    public long end() {
        return end;
    }

    public long nextSequence() {
        return nextSequence;
    }
}
