package io.forelog.write;

import static java.util.Objects.requireNonNull;

import io.forelog.format.EncodedFrames;
import io.forelog.format.SegmentEntry;
import org.jspecify.annotations.Nullable;

/** Bytes that go to storage together, and who waits for them. */
final class Flush {
    /** Counts this owner's flushes from 1. Callers wait for a number, since a truncation lowers sequences. */
    final long number;

    final ActiveSegment segment;
    final long numberInSegment;
    final boolean startsSegment;
    final long end;
    final int bytes;
    final long records;

    /** The bytes, until they are written. */
    private @Nullable EncodedFrames frames;

    /** The segment as it is after this flush. */
    final SegmentEntry entry;

    final AppendFuture.Group futures;

    // Guarded by the writer's lock.

    long startNanos;
    long endNanos;

    Flush(long number, ActiveSegment segment, AppendFuture.Group futures) {
        this.number = number;
        this.segment = segment;
        this.numberInSegment = segment.flushes++;
        this.frames = segment.encoder.cut();
        this.startsSegment = frames.position() == 0;
        this.end = frames.end();
        this.entry = segment.encoder.entry();
        this.futures = futures;
        this.bytes = frames.length();
        this.records = entry.nextSequence() - segment.cutSequence;
        segment.cutSequence = entry.nextSequence();
    }

    boolean hasFrames() {
        return frames != null;
    }

    EncodedFrames frames() {
        return requireNonNull(frames);
    }

    EncodedFrames giveUpFrames() {
        EncodedFrames written = frames();
        frames = null;
        return written;
    }
}
