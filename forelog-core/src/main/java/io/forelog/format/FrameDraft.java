package io.forelog.format;

/** A frame in memory whose header is not written yet. One thread at a time has it: to encode, pack, place and seal it. */
final class FrameDraft {
    final long firstSequence;
    final long firstTimestamp;
    int flags;
    int count;
    long nextSequence;
    long highestTimestamp = Long.MIN_VALUE;

    /** Where the header goes in the array. */
    int offset;

    /** Where the body is. Until it is packed, there may be room to spare before it. */
    int bodyOffset;

    int plainBytes;
    int storedBytes;

    FrameDraft(int flags, long firstSequence, long firstTimestamp, int offset, int bodyOffset) {
        this.flags = flags;
        this.firstSequence = firstSequence;
        this.nextSequence = firstSequence;
        this.firstTimestamp = firstTimestamp;
        this.offset = offset;
        this.bodyOffset = bodyOffset;
    }

    /** Where the next frame goes in the array. */
    int end() {
        return (bodyOffset + storedBytes + Frame.ALIGNMENT - 1) & -Frame.ALIGNMENT;
    }
}
