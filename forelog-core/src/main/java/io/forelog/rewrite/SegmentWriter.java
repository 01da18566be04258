package io.forelog.rewrite;

import io.forelog.fault.Damage;
import io.forelog.fault.Fault;
import io.forelog.format.EncodedFrames;
import io.forelog.format.Frame;
import io.forelog.format.RecordDecoder;
import io.forelog.format.SegmentEncoder;
import io.forelog.format.SegmentEntry;
import io.forelog.format.SegmentHeader;
import io.forelog.read.FrameWalker;
import io.forelog.storage.Appender;
import io.forelog.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.UUID;

/** Writes a whole segment outside the write path, from frames of other segments. No manifest names it yet. */
public final class SegmentWriter implements Closeable {
    private static final int FLUSH_BYTES = 2 << 20;

    /** Chooses the records to keep. */
    public interface Filter {
        boolean keeps(RecordDecoder record) throws IOException;
    }

    /** The frames between two positions, the first of which follows the records before that sequence. */
    public record Run(long start, long sequence, long end) {}

    private final SegmentHeader header;
    private final Appender appender;
    private final SegmentEncoder encoder;
    private final RecordDecoder records = new RecordDecoder();
    private long syncedBytes;
    private long flushes;

    /** Creates the segment, with room for what segments of that size together can hold. */
    public SegmentWriter(Storage storage, SegmentHeader header, long sourceBytes) throws IOException {
        int alignment = storage.traits().alignment();
        // A record of two bytes gains a third for the gap before it, and each flush is padded.
        long grown = sourceBytes
                + (header.rewritten() ? sourceBytes / 2 : 0)
                + (sourceBytes / FLUSH_BYTES + 1) * (2L * alignment + 128);
        long mostBytes = grown + SegmentEncoder.closingBytes(grown, alignment);
        this.header = header;
        this.appender = storage.create(header.id(), mostBytes, mostBytes);
        this.encoder = new SegmentEncoder(header, alignment);
    }

    /** Copies the chosen records of a segment, whose frames must be intact. Batches stay batches. */
    public void copy(Storage source, UUID logId, SegmentEntry entry, Filter filter) throws IOException {
        copy(source, logId, entry, new Run(SegmentHeader.BYTES, entry.firstSequence(), entry.end()), filter);
    }

    /** The same, for a part of the segment. */
    public void copy(Storage source, UUID logId, SegmentEntry entry, Run run, Filter filter) throws IOException {
        try (FrameWalker frames = new FrameWalker(source, logId, entry)) {
            long sequence = run.sequence();
            frames.endAs(entry.endingAt(entry.nextSequence(), run.end(), entry.highestTimestamp(), 0));
            frames.seek(run.start(), sequence, run.end() - run.start());
            long next = sequence;
            while (frames.readNext(sequence, records)) {
                copyFrame(frames.frame(), entry.nextSequence(), filter);
                next = records.sequence() + 1;
            }
            Damage damage = frames.skipDamage();
            if (damage == null && run.end() == entry.end()) {
                damage = frames.shortfall(frames.sequence()); // In the copy, the missing records would pass for a gap.
            }
            if (damage != null) {
                throw Fault.damaged(damage.from(Math.max(next, damage.sequence())));
            }
            encoder.endBatch();
        }
    }

    private void copyFrame(Frame frame, long endSequence, Filter filter) throws IOException {
        boolean started = false;
        while (records.next() && records.sequence() < endSequence) {
            if (!filter.keeps(records)) {
                continue;
            }
            if (!started) {
                started = true;
                if (encoder.waitingBytes() >= FLUSH_BYTES) {
                    flush();
                }
                encoder.reserve(SegmentEncoder.mostBytes(frame.bodyBytes(), frame.count()), FLUSH_BYTES * 9 / 8);
                if (!encoder.isInBatch()) {
                    encoder.beginBatch(frame.batchContinues() ? Integer.MAX_VALUE : frame.bodyBytes(), frame.count());
                }
            }
            int keyBytes = Math.max(0, records.keyLength());
            encoder.beginRecord(records.sequence(), records.timestamp(), records.keyLength(), records.valueLength());
            encoder.put(records.buffer(), records.keyOffset(), keyBytes + Math.max(0, records.valueLength()));
        }
        if (!frame.batchContinues()) {
            encoder.endBatch();
        }
    }

    /** Ends the segment's range there, makes all of it durable, and returns its entry. */
    public SegmentEntry finish(long endSequence) throws IOException {
        encoder.addIndex(endSequence);
        flush();
        return encoder.entry();
    }

    private void flush() throws IOException {
        EncodedFrames frames = encoder.cut();
        frames.seal(header.logId(), header.id(), syncedBytes);
        appender.write(flushes++, frames.position(), frames.bytes());
        appender.sync();
        syncedBytes = frames.end();
        encoder.offer(frames.memory());
    }

    @Override
    public void close() throws IOException {
        appender.close();
    }
}
