package io.forelog.streams;

import io.forelog.LogException;
import io.forelog.LogFullException;
import io.forelog.LogKeyException;
import io.forelog.LogState;
import io.forelog.streams.carrier.Carrier;
import io.forelog.streams.carrier.OwnedCarrier;
import io.forelog.streams.carrier.Space;
import io.forelog.tier.StreamCleaner;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Decides when pages are stored, snapshots written and space reclaimed. That happens in the background, step by step. A caller takes a step
 * itself when the log is full, or when appends have run far ahead, which bounds memory, disk and the time to open.
 */
final class Upkeep {
    /** A snapshot follows a segment's worth of changes, but no more than this. */
    private static final long MAX_INTERVAL_BYTES = 64 << 20;

    /** It also waits for several times its own size. */
    private static final int SNAPSHOT_FACTOR = 4;

    /** Callers take a step themselves when this many intervals were written since the snapshot that the last step went by. */
    private static final double MAX_LAG = 1.6;

    /** Bounds the times for which one caller makes room that others then take. */
    static final int MAX_SEARCHES = 1000;

    private static final long LARGE_SEGMENT_BYTES = 4 << 20;

    private final OwnedCarrier carrier;
    private final Space space;
    private final StreamTable table;
    private final Sequencer sequencer;
    private final Reserve reserve;
    final Snapshots snapshots;
    private final Liveness liveness;
    private final StreamGc gc;
    private final long intervalBytes;
    private volatile Runnable runSoon = () -> {};
    private volatile boolean called;
    private volatile boolean closing;

    /** Whether a caller who cannot wait has found the log full. */
    private volatile boolean wantsRoom;

    /** Set while the log is to be closed, so that the step which is running gives up. */
    private volatile boolean stopping;

    /** All that was written, which the flushes count; and how much it was at the last snapshot, and at the last attempt. */
    private volatile long writtenBytes;

    private volatile long snapshotAt;
    private volatile long attemptAt;

    /** What that was when the last step ended. */
    private volatile long steppedAt;

    // Guarded by `lock`, which is fair, so that a caller gets in between two steps. The volatile ones are also read
    // without.
    private final ReentrantLock lock = new ReentrantLock(true);
    private volatile boolean lossMarked;
    private boolean rebuilt;
    private final Reclaimed inBackground = new Reclaimed();
    private final Reclaimed whenFull = new Reclaimed();

    Upkeep(OwnerTable ownerTable, Sequencer sequencer, Reserve reserve, Replay.Loaded loaded) throws LogException {
        this.reserve = reserve;
        this.carrier = ownerTable.carrier();
        this.space = carrier.space();
        this.table = ownerTable.table();
        this.sequencer = sequencer;
        this.snapshots = new Snapshots(
                ownerTable, sequencer, loaded.rebuilt() ? null : loaded.shape().counted());
        this.liveness = new Liveness(table, ownerTable.pages().local());
        this.gc = new StreamGc(carrier.local(), space, table, liveness, () -> stopping);
        this.intervalBytes = Math.min(space.segmentBytes(), MAX_INTERVAL_BYTES);
        this.lossMarked = loaded.shape().lossMarked();
        this.rebuilt = loaded.rebuilt();
        this.writtenBytes = bytesAfter(loaded.shape().counted());
    }

    /** About what an open has replayed, besides the snapshot. */
    private long bytesAfter(Carrier.@Nullable Counted counted) throws LogException {
        long from = counted == null ? 0 : counted.end();
        return space.segmentsFrom(from).stream()
                .filter(segment -> segment.end() > Math.max(from, segment.first()))
                .mapToLong(segment -> (long) ((double) segment.plainBytes()
                        * (segment.end() - Math.max(from, segment.first()))
                        / (segment.end() - segment.first())))
                .sum();
    }

    /** If the open has needed the archive, as after a restore, a snapshot comes first, so that no later one does. */
    void start() throws LogException {
        if (space.localStart() > Math.max(snapshots.start(), carrier.log().firstSequence())) {
            lock.lock();
            try {
                snapshots.storePages();
                snapshot(false);
            } finally {
                lock.unlock();
            }
        }
        runSoon = carrier.startReclaiming(this::run);
    }

    Liveness liveness() {
        return liveness;
    }

    boolean isLossMarked() {
        return lossMarked;
    }

    /** Under the writer's lock. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only that lock's holder changes it.
    void flushed(long bytes) {
        writtenBytes += bytes;
        if (!called && isSnapshotDue()) {
            called = true;
            runSoon.run();
        }
    }

    /** Soon after a roll is the best time, since all sealed segments can then be reclaimed. */
    private boolean isSnapshotDue() {
        long since = writtenBytes - attemptAt;
        return since >= intervalBytes / 2
                && since >= SNAPSHOT_FACTOR * sequencer.snapshotBytes()
                && (since >= intervalBytes || space.lastSegmentStart() > snapshots.start());
    }

    boolean isFarBehind() {
        long since = writtenBytes - steppedAt;
        return (since >= MAX_LAG * intervalBytes && since >= MAX_LAG * SNAPSHOT_FACTOR * sequencer.snapshotBytes())
                || sequencer.heap.wantsSpill();
    }

    /** Has the background do what a caller cannot wait for. */
    void catchUpSoon(boolean isFull) {
        if (isFull) {
            wantsRoom = true;
        }
        runSoon.run();
    }

    private void serveHurriedCallers() throws LogException {
        boolean isFull = wantsRoom;
        wantsRoom = false;
        if (isFull) {
            makeRoom();
        }
        if (!closing && (isFull || reserve.isShort)) {
            reserve.isShort = false;
            try {
                sequencer.fillReserve();
            } catch (LogFullException e) {
                reserve.foundFull();
            }
        }
    }

    private void run() throws LogException {
        called = false;
        serveHurriedCallers();
        boolean more = true;
        while (more) {
            lock.lock();
            try {
                more = !closing && step();
            } catch (LogException e) {
                if (!closing) {
                    throw e;
                }
                more = false;
            } finally {
                lock.unlock();
            }
        }
    }

    /** Returns whether there may be more to do. */
    private boolean step() throws LogException {
        try {
            return snapshotAndReclaim();
        } finally {
            steppedAt = attemptAt;
        }
    }

    private boolean snapshotAndReclaim() throws LogException {
        snapshots.storePages();
        boolean full = (rebuilt || isSnapshotDue()) && !snapshot(false);
        Reclaimed.State now = state(0);
        if (lossMarked || (!inBackground.isWorthSearching(now) && !gc.heldBack && !full)) {
            gc.requireNoDamage();
            return false;
        }
        gc.heldBack = false;
        trim(full);
        if (gc.rewriteBefore(snapshots.start(), full ? StreamGc.Need.ANY_GAIN : StreamGc.Need.USUAL)) {
            inBackground.searched(null);
            return true;
        }
        inBackground.searched(now);
        gc.requireNoDamage();
        return false;
    }

    private Reclaimed.State state(long otherDeadBytes) throws LogException {
        long oldest = liveness.oldest().position();
        Space.Extent first = space.segmentFrom(oldest);
        List<Long> borders = List.of(
                first == null ? -1 : first.first(),
                Math.min(oldest, space.localStart()),
                snapshots.start(),
                space.lastSegmentStart(),
                space.archivedEnd(),
                space.localStart());
        return table.read(() -> new Reclaimed.State(
                borders, table.removedBytes + otherDeadBytes, table.names().size()));
    }

    private boolean snapshot(boolean urgent) throws LogException {
        attemptAt = writtenBytes;
        if (!snapshots.write(urgent)) {
            return false;
        }
        rebuilt = false;
        snapshotAt = writtenBytes;
        attemptAt = snapshotAt;
        return true;
    }

    /**
     * Trims up to the oldest live record, after a snapshot if that frees enough to pay for it. A full log asks less, counts what a rewrite
     * would then free, and gives up its active segment too.
     */
    private void trim(boolean full) throws LogException {
        long oldest = liveness.oldest().position();
        gc.trimBefore(Math.min(oldest, snapshots.start()));
        StreamGc.Gain gain = gc.gainAfter(snapshots.start(), oldest, full);
        if (gain.bytes()
                <= (full ? 1.25 : SNAPSHOT_FACTOR) * sequencer.snapshotBytes() + 2L * space.alignment() + 256) {
            return;
        }
        if (space.lowestHeld() < snapshots.start()) {
            gc.heldBack = true;
            return;
        }
        if (gain.inActiveSegment()) {
            space.sealActive();
        }
        if (snapshot(true)) {
            gc.trimBefore(Math.min(oldest, snapshots.start()));
        }
    }

    /** Before a caller's change. What fails here is left to the background, which reports it. */
    void keepPace() {
        if (!isFarBehind()) {
            return;
        }
        lock.lock();
        try {
            if (!closing && isFarBehind()) {
                step();
                space.settle();
            }
        } catch (LogException e) {
            attemptAt = writtenBytes;
            steppedAt = attemptAt;
            runSoon.run();
        } finally {
            lock.unlock();
        }
    }

    /** For a change that has found the log full. Returns whether it is worth trying again. */
    boolean makeRoom() throws LogException {
        lock.lock();
        try {
            if (closing) {
                return false;
            }
            sequencer.sync();
            Reclaimed.State now = state(writtenBytes);
            if (!whenFull.isWorthSearching(now) && !gc.heldBack) {
                space.settle();
                return false;
            }
            long before = bytes();
            trim(true);
            boolean shrunk = bytes() < before || gc.rewriteBefore(snapshots.start(), StreamGc.Need.ANY_GAIN);
            whenFull.searched(shrunk ? null : now);
            space.settle();
            return shrunk;
        } finally {
            lock.unlock();
        }
    }

    private long bytes() {
        return space.bytes();
    }

    /** Does what {@link StreamCleaner#snapshotFrom} promises. */
    long snapshotFrom(long position) throws LogException {
        lock.lock();
        try {
            requireNoLossMark();
            if (closing) {
                throw carrier.refusals().refused("the log is closing");
            }
            if (!snapshots.countsFrom(position) && !snapshotInNewSegment()) {
                for (int left = MAX_SEARCHES; left > 0 && makeRoom(); ) {
                    left--;
                }
                if (!snapshots.countsFrom(position) && !snapshotInNewSegment()) {
                    throw carrier.refusals()
                            .full("there is no room for a snapshot of the streams, of about "
                                    + sequencer.snapshotBytes() + " bytes. Trim or drop some");
                }
            }
            return table.read(() -> table.quietFrom);
        } finally {
            lock.unlock();
        }
    }

    private boolean snapshotInNewSegment() throws LogException {
        snapshots.storePages();
        space.sealActive();
        return snapshot(false);
    }

    void requireNoLossMark() throws LogException {
        if (lossMarked) {
            carrier.requireWritable();
            throw carrier.refusals()
                    .refused(
                            "the shared log was repaired, restored or copied in part, so any stream may have lost records or"
                                    + " values. Its streams can be read, but not changed until that loss is accepted: call acceptLoss(), or stop the owner and run"
                                    + " `forelog streams " + carrier.refusals().location() + " --accept-loss`");
        }
    }

    void acceptLoss() throws LogException {
        lock.lock();
        try {
            carrier.requireWritable();
            if (lossMarked) {
                // First, so that what was accepted is what every later open finds. Without room, that rebuilds it
                // again.
                if (rebuilt) {
                    snapshots.storePages();
                    snapshot(false);
                }
                carrier.clearLossMark(!rebuilt);
                lossMarked = false;
            }
        } finally {
            lock.unlock();
        }
    }

    /** Leaves a log that the next owner opens from a snapshot alone, unless replaying the changes since the last costs much less than writing one. */
    void finish() throws LogException {
        closing = true;
        stopping = true;
        lock.lock();
        try {
            stopping = false;
            if (carrier.log().state() != LogState.OPEN) {
                return;
            }
            sequencer.sync();
            // Without an index, the next owner would read all of it for the first stream that has to catch up.
            boolean wantsIndex = space.segmentsFrom(Long.MAX_VALUE).stream()
                    .anyMatch(segment -> segment.active() && segment.bytes() > LARGE_SEGMENT_BYTES);
            boolean wantsSnapshot = rebuilt || writtenBytes - snapshotAt > sequencer.snapshotBytes() / SNAPSHOT_FACTOR;
            if (wantsSnapshot) {
                snapshots.storePages();
            }
            if (wantsIndex) {
                carrier.endSegment();
            }
            if (!wantsSnapshot) {
                return;
            }
            snapshot(false);
            if (!lossMarked) {
                reclaimOnce();
            }
        } finally {
            lock.unlock();
        }
    }

    /** An owner that lives for a moment each time, as a command does, would never get to it in the background. */
    private void reclaimOnce() throws LogException {
        trim(false);
        try {
            gc.rewriteBefore(snapshots.start(), StreamGc.Need.USUAL);
        } catch (LogFullException | LogKeyException e) {
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "could not rewrite a segment", e);
        }
    }
}
