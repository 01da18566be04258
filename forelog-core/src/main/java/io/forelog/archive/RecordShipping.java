package io.forelog.archive;

import io.forelog.fault.Fault;
import io.forelog.format.BodyPacker;
import io.forelog.format.Frame;
import io.forelog.format.Manifest;
import io.forelog.format.RecordDecoder;
import io.forelog.format.RecordList;
import io.forelog.format.SegmentEntry;
import io.forelog.format.SegmentHeader;
import io.forelog.owner.Owner;
import io.forelog.pool.IoTask;
import io.forelog.read.Stretch;
import io.forelog.rewrite.SegmentWriter;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Adds records of the local log to its archive, with their sequences and timestamps, and in whole batches. For one thread at a time.
 *
 * <p>They go through the archive's writer, which packs small frames together. It can take neither gaps nor a batch that is too long
 * to hold, so a segment with one of those is written as a whole, and added sealed.
 */
final class RecordShipping {
    /** A step ends after this much, so that the local log hears of progress. It is also the longest batch that is held. */
    private static final int STEP_BYTES = 4 << 20;

    /** A copy up to a time can end only where a frame does, so batches that are further apart than this share none. */
    private static final long FRAME_MILLIS = 1000;

    private final Owner archive;
    private final Clock clock;
    private final IoTask requireWanted;
    private long frameTimestamp;

    /** The task throws once shipping is to stop. */
    RecordShipping(Owner archive, Clock clock, IoTask requireWanted) {
        this.archive = archive;
        this.clock = clock;
        this.requireWanted = requireWanted;
    }

    /** Ships some of a stretch that starts at the archive's end, and returns the new end. That need not be durable yet. */
    long step(Stretch stretch) throws IOException {
        SegmentEntry entry = stretch.entry();
        if (entry == null) {
            addSealed(null, stretch.to());
            return stretch.to();
        }
        Step step = new Step(stretch);
        if (!entry.rewritten()) {
            stretch.walk(step);
        }
        if (step.end == stretch.from()) {
            copyWhole(stretch);
            return stretch.to();
        }
        return step.end;
    }

    /** Makes a batch of each frame, or of each run of frames that holds one. */
    private final class Step implements Stretch.Visitor {
        private final Stretch stretch;
        private final RecordList batch = new RecordList();
        private long end;
        private long bytes;

        Step(Stretch stretch) {
            this.stretch = stretch;
            this.end = stretch.from();
        }

        @Override
        public boolean visit(Frame frame, int plainBytes, RecordDecoder records) throws IOException {
            if ((long) batch.mostBytes() + plainBytes > STEP_BYTES) {
                return false;
            }
            while (records.next() && records.sequence() < stretch.to()) {
                if (records.sequence() >= stretch.from()) {
                    batch.add(records);
                }
            }
            bytes += plainBytes;
            // A truncation ends the batch in which it falls.
            if (frame.batchContinues() && end + batch.size() < stretch.to()) {
                return true;
            }
            boolean apart = Math.abs((double) frame.firstTimestamp() - frameTimestamp) > FRAME_MILLIS;
            frameTimestamp = apart ? frame.firstTimestamp() : frameTimestamp;
            archive.writer().collect(batch, end, apart);
            end += batch.size();
            batch.clear();
            return bytes < STEP_BYTES;
        }
    }

    private void copyWhole(Stretch stretch) throws IOException {
        archive.editor().sealActive(); // Before the id is taken, since segments are made in the order of their ids.
        Manifest manifest = archive.state().known().manifest();
        BodyPacker packer = archive.access().connection().packers().forAppends(manifest);
        SegmentHeader header = new SegmentHeader(
                manifest.logId(), archive.writer().newSegmentId(), true, stretch.from(), clock.millis(), null, 0);
        SegmentEntry written;
        try {
            written = SegmentWriter.write(archive.access().storage(), header, stretch, packer, record -> {
                requireWanted.run();
                return true;
            });
        } catch (IOException | RuntimeException e) {
            archive.reclaimer().delete(List.of(header.id()));
            throw e;
        }
        addSealed(written, stretch.to());
    }

    private void addSealed(@Nullable SegmentEntry entry, long end) throws IOException {
        archive.editor().sealActive();
        archive.editor()
                .alone(() -> archive.writer()
                        .pauseFor(() -> archive.state().update(manifest -> {
                            List<SegmentEntry> segments = new ArrayList<>(manifest.segments());
                            if (entry != null) {
                                segments.add(entry);
                            }
                            if (segments.size() > Manifest.MOST_SEGMENTS) {
                                throw Fault.refusal(
                                        Fault.Kind.FULL,
                                        "it has " + Manifest.MOST_SEGMENTS + " segments, which is the limit");
                            }
                            return manifest.withSealedSegments(segments, end);
                        })));
    }
}
