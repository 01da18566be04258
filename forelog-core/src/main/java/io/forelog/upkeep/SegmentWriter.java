package io.forelog.upkeep;

import io.forelog.fault.Fault;
import io.forelog.format.EncodedFrames;
import io.forelog.format.Frame;
import io.forelog.format.RecordDecoder;
import io.forelog.format.SegmentEncoder;
import io.forelog.format.SegmentEntry;
import io.forelog.format.SegmentHeader;
import io.forelog.read.FrameScanner;
import io.forelog.storage.Appender;
import io.forelog.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.UUID;

/** Writes a whole segment outside the write path, from frames of other segments. No manifest names it yet. */
final class SegmentWriter implements Closeable {
    private static final int FLUSH_BYTES = 2 << 20;

    /** Chooses the records to keep. */
    interface Filter {
        boolean keeps(RecordDecoder record) throws IOException;
    }

    private final SegmentHeader header;
    private final Appender appender;
    private final SegmentEncoder encoder;
    private final RecordDecoder records = new RecordDecoder();
    private long syncedBytes;
    private long flushes;

    /** Creates the segment, with room for what segments of that size together can hold. */
    SegmentWriter(Storage storage, SegmentHeader header, long sourceBytes) throws IOException {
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

    /** Copies the chosen records from a range of frames, which must be intact. Batches stay batches. */
    void copy(Storage source, UUID logId, SegmentEntry entry, long start, long end, Filter filter) throws IOException {
        try (FrameScanner frames = new FrameScanner(source, logId, entry.stored())) {
            frames.limit(end);
            frames.seek(start, end - start);
            Frame frame = frames.frame();
            for (long next = entry.firstSequence(); frames.position() < end; frames.skip()) {
                if (!frames.readHeader() || !frames.readBody(records)) {
                    long bad = frames.position();
                    long nextReadable = Math.min(
                            entry.nextSequence(), frames.skipDamage(next) ? frame.firstSequence() : Long.MAX_VALUE);
                    throw Fault.damaged(frames.damage(bad, next, nextReadable, entry.end()));
                }
                copyFrame(frame, entry.nextSequence(), filter);
                next = frame.count() == 0 ? frame.firstSequence() : records.sequence() + 1;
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
    SegmentEntry finish(long endSequence) throws IOException {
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
