package io.forelog.owner;

import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.edit.LogEditor;
import io.forelog.format.SegmentEntry;
import io.forelog.manifest.OwnerState;
import io.forelog.manifest.Snapshot;
import io.forelog.pool.Workers;
import io.forelog.storage.SegmentId;
import io.forelog.storage.Traits;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Now and then writes into the manifest how far the active segment has come, so that recovery and a new view have little
 * to read. No record depends on that. If the swap fails, so does the log, as with any other.
 */
final class TailSaver {
    private final OwnerState state;
    private final LogEditor editor;
    private final Workers workers;
    private final LifeCycle life;
    private final long leastBytes;
    private final long delayMillis;
    private final AtomicBoolean called = new AtomicBoolean();

    TailSaver(Connection connection, OwnerState state, LogEditor editor) {
        Traits traits = connection.storage().traits();
        this.state = state;
        this.editor = editor;
        this.workers = connection.workers();
        this.life = connection.life();
        this.leastBytes = traits.pacing().isPresent() ? Long.MAX_VALUE : 8L * traits.recheckBytes();
        this.delayMillis = 3 * traits.pollInterval().toMillis();
    }

    /** After each flush. It does no I/O. */
    void flushed() {
        SegmentId behind = segmentBehind();
        // After the delay a quick writer has rolled, and needs none of this.
        if (behind != null
                && called.compareAndSet(false, true)
                && !workers.trySchedule(() -> workers.execute(() -> save(behind)), delayMillis)) {
            called.set(false);
        }
    }

    /** The active segment, if the manifest is far behind it. */
    private @Nullable SegmentId segmentBehind() {
        Snapshot now = state.known();
        SegmentEntry saved = now.manifest().active();
        SegmentEntry tail = now.tail();
        // A long manifest costs more to write.
        int times = 1 + now.manifest().segments().size() / 1024;
        return saved != null && tail != null && (tail.end() - saved.end()) / times >= leastBytes ? tail.id() : null;
    }

    private void save(SegmentId segment) {
        try {
            editor.alone(() -> state.update(current -> segment.equals(segmentBehind()) ? current : null));
        } catch (IOException | IllegalStateException e) {
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "the log has failed or is closed", e);
        } finally {
            called.set(false);
        }
        if (life.state() == LifeCycle.State.OPEN) {
            flushed();
        }
    }
}
