package io.forelog.write;

import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.fault.Fault;
import io.forelog.format.BodyPacker;
import io.forelog.format.EncodedFrames;
import io.forelog.format.SegmentEntry;
import io.forelog.manifest.OwnerState;
import io.forelog.storage.Traits;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Starts the segment that follows a truncation before that takes effect, so that one swap of the manifest serves for both. It
 * does so for an owner who has appended after a truncation before. Only the thread that has paused the writer calls it.
 */
final class Successors {
    private final ReentrantLock lock;
    private final SegmentSupply supply;
    private final PackerSupply packers;
    private final OwnerState state;

    private final LifeCycle life;
    private final WriteSettings settings;
    private final boolean possible;

    private long flushAtLastCut = Long.MAX_VALUE;
    private @Nullable ActiveSegment started;

    Successors(
            ReentrantLock lock,
            SegmentSupply supply,
            PackerSupply packers,
            OwnerState state,
            Connection connection,
            WriteSettings settings) {
        Traits traits = connection.storage().traits();
        this.lock = lock;
        this.supply = supply;
        this.packers = packers;
        this.state = state;

        this.life = connection.life();
        this.settings = settings;
        // Where room is scarce, a truncation must take none. Without a lock, it would save no request.
        this.possible = traits.locks() && Math.min(traits.capacity(), settings.capBytes()) == Long.MAX_VALUE;
    }

    /**
     * Returns a durable segment without records, which starts at that sequence; or null if the truncation is to do without.
     *
     * @param last the segment that will be the one before
     */
    @Nullable
    SegmentEntry start(long sequence, @Nullable SegmentEntry last, long lastFlushWithRecords) throws IOException {
        boolean appendsFollow = lastFlushWithRecords > flushAtLastCut;
        flushAtLastCut = lastFlushWithRecords;
        if (!possible || !appendsFollow) {
            return null;
        }
        try {
            ActiveSegment segment = make(sequence, last);
            started = segment;
            // Its header must be durable before the manifest names it: one that is missing counts as damage.
            segment.encoder.reserve(0, 0);
            EncodedFrames frames = segment.encoder.cut();
            segment.layout.place(frames);
            frames.seal(state.known().manifest().logId(), segment.id, 0);
            state.ownership().confirm(segment.appender);
            segment.appender.write(segment.flushes++, 0, frames.bytes());
            segment.appender.sync();
            segment.syncedBytes = frames.end();
            return segment.layout.entry();
        } catch (IOException e) {
            if (Fault.of(e).kind() != Fault.Kind.FULL && Fault.of(e).kind() != Fault.Kind.KEY) {
                state.ownership().explain(e);
                life.requireNotFailed();
                throw Fault.of(e).explained(true, "Nothing was changed");
            }
            return null; // The append that needs a segment meets the same, and has a caller to tell.
        }
    }

    private ActiveSegment make(long sequence, @Nullable SegmentEntry last) throws IOException {
        lock.lock();
        try {
            BodyPacker packer = packers.chooseAfter(null).packer();
            SegmentSupply.Spare spare = supply.takeOneOfMany();
            return ActiveSegment.start(
                    spare,
                    state.known().manifest().logId(),
                    sequence,
                    settings.clock().millis(),
                    last,
                    packer,
                    settings);
        } finally {
            lock.unlock();
        }
    }

    /** At the end of the pause: returns the segment if the manifest has named it, and otherwise gives it up. */
    @Nullable
    ActiveSegment finish() {
        ActiveSegment segment = started;
        started = null;
        if (segment == null) {
            return null;
        }
        if (state.known().manifest().isActive(segment.id)) {
            state.ownership().appendsTo(segment.id, segment.appender);
            state.publishTail(segment.layout.entry(), segment.layout.index());
            return segment;
        }
        // A swap that has failed may have named it all the same.
        supply.giveUp(new SegmentSupply.Spare(segment.id, segment.appender), life.failure() == null);
        return null;
    }
}
