package io.forelog.write;

import io.forelog.format.SegmentEncoder;
import io.forelog.format.SegmentEntry;
import io.forelog.format.SegmentHeader;
import io.forelog.format.SegmentIndex;
import io.forelog.storage.Appender;
import io.forelog.storage.SegmentId;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A segment that is being written. The writer's lock guards its encoder. */
public final class ActiveSegment {
    final SegmentId id;
    final Appender appender;
    final SegmentEncoder encoder;

    /** How far all flushes have completed. New frames vouch for this much. */
    volatile long syncedBytes;

    /** The segment before this one, until the manifest has sealed it. */
    volatile @Nullable ActiveSegment previous;

    // How many flushes have been cut from it, and the sequence after their records. The writer's lock guards them.
    long flushes;
    long cutSequence;

    private final long flushLimit;
    private final long recordLimit;
    private final long createdMillis;
    private final long ageMillis;

    private ActiveSegment(Appender appender, SegmentEncoder encoder, long createdMillis, WriteSettings settings) {
        this.id = encoder.entry().id();
        this.appender = appender;
        this.encoder = encoder;
        this.syncedBytes = encoder.end();
        this.cutSequence = encoder.entry().nextSequence();
        this.createdMillis = createdMillis;
        this.ageMillis = settings.segmentAgeMillis();
        this.flushLimit = settings.segmentFlushes();
        long limit = Math.min(settings.segmentBytes(), appender.capacity());
        this.recordLimit = limit - SegmentEncoder.closingBytes(limit, settings.alignment());
    }

    static ActiveSegment start(Appender appender, SegmentHeader header, WriteSettings settings) {
        SegmentEncoder encoder = new SegmentEncoder(header, settings.alignment());
        return new ActiveSegment(appender, encoder, header.createdMillis(), settings);
    }

    public static ActiveSegment resume(
            Appender appender, SegmentHeader header, SegmentEntry entry, SegmentIndex index, WriteSettings settings) {
        SegmentEncoder encoder = new SegmentEncoder(entry, index, settings.alignment());
        return new ActiveSegment(appender, encoder, header.createdMillis(), settings);
    }

    /** The smallest segment that holds a batch of that size. */
    static long leastBytes(int batchBytes, WriteSettings settings) {
        long end = (long) SegmentHeader.BYTES + batchBytes;
        return end + SegmentEncoder.closingBytes(end, settings.alignment());
    }

    boolean takes(int batchBytes, long nowMillis) {
        return encoder.end() + batchBytes <= recordLimit
                && flushes < flushLimit
                // A segment from the future was started under a wrong clock, and must not wait for that day.
                && Math.abs(nowMillis - createdMillis) < ageMillis;
    }

    boolean isNearlyFull() {
        return encoder.end() > recordLimit - recordLimit / 4;
    }

    void close() throws IOException {
        ActiveSegment before = previous;
        previous = null;
        try (appender) {
            if (before != null) {
                before.close();
            }
        }
    }
}
