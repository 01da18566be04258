package io.forelog.cleanup;

import io.forelog.fault.Damage;
import io.forelog.fault.Fault;
import io.forelog.format.Link;
import io.forelog.format.Manifest;
import io.forelog.format.SegmentEntry;
import io.forelog.holds.Holds;
import io.forelog.manifest.Freshness;
import io.forelog.manifest.OwnerState;
import io.forelog.manifest.Snapshot;
import io.forelog.storage.Storage;
import io.forelog.watch.Progress;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Removes records that a later one with the same key has superseded. This decides when and how far; each {@link
 * CompactionPass} does as much of it as fits in memory. In the background, damage is stepped over.
 */
public final class Compaction {
    public record Settings(boolean inBackground, long memoryBytes, long tombstoneMillis) {
        boolean isExpired(long timestamp, long now) {
            return tombstoneMillis != Long.MAX_VALUE && timestamp <= now - tombstoneMillis;
        }
    }

    private final CleanupTools tools;
    private final OwnerState state;
    private final Holds holds;
    private final Settings settings;

    // Guarded by `lock`, which is held for a whole compaction.
    private final ReentrantLock lock = new ReentrantLock();
    private long compactedTo;
    private long truncations;
    /** The timestamp of the oldest tombstone that the last pass has kept for its age. */
    private long oldestTombstone = Long.MAX_VALUE;
    /** From here on, the last pass has kept tombstones for a cursor. */
    private long tombstonesHeldFrom = Long.MAX_VALUE;
    /** The first damage that the last compaction has stepped over. */
    private @Nullable Damage damage;

    public Compaction(CleanupTools tools, Settings settings) {
        this.tools = tools;
        this.state = tools.state();
        this.holds = new Holds(tools.access());
        this.settings = settings;
    }

    boolean runsInBackground() {
        return settings.inBackground();
    }

    public static void requireSupport(Storage storage) throws Fault {
        if (storage.traits().capacity() != Long.MAX_VALUE) {
            throw Fault.refusal(
                    Fault.Kind.OTHER, "this storage cannot compact: it frees space at the start of the log only");
        }
    }

    public static void requireNoArchive(Manifest manifest) throws Fault {
        if (manifest.tier() instanceof Link link) {
            throw Fault.refusal(
                    Fault.Kind.OTHER,
                    "a log with an archive cannot be compacted, since the archive " + link.location()
                            + " would not follow. Detach it first");
        }
    }

    /** Compacts the whole log, and returns how many records that removed. */
    public long run(Progress progress) throws IOException {
        requireSupport(tools.access().storage());
        requireNoArchive(state.known().manifest());
        tools.access()
                .connection()
                .packers()
                .requireRewritable(
                        state.known().manifest(), state.known().manifest().segments());
        lock.lock();
        try {
            tools.editor().sealActive();
            Manifest before = state.known().manifest();
            try {
                return compactFrom(0, false, progress);
            } catch (IOException e) {
                Manifest now = state.known().manifest();
                boolean unchanged = now.commits().horizon() == before.commits().horizon()
                        && now.segmentIds().containsAll(before.segmentIds());
                throw unchanged ? e : Fault.afterChange(e, "The log is partly compacted");
            }
        } finally {
            lock.unlock();
        }
    }

    /** Compacts the sealed segments, if at least half of what it may touch is new since the last time. */
    public void runIfWorthwhile() throws IOException {
        lock.lock();
        try {
            Manifest manifest = state.known().manifest();
            long from = uncompactedFrom(manifest);
            if (isWorthwhile(manifest, from, Long.MAX_VALUE)
                    && isWorthwhile(
                            manifest,
                            from,
                            holds.heldAtMost(state.fresh(Freshness.COMMITS).manifest()))
                    && isWorthwhile(
                            manifest, from, holds.lowestHeld(state.known().manifest()))) {
                compactFrom(from, true, (done, total) -> {});
            }
            if (damage != null && state.known().manifest().segmentIds().contains(damage.segment())) {
                throw Fault.afterChange(Fault.damaged(damage), "The other segments are compacted");
            }
        } finally {
            lock.unlock();
        }
    }

    /** For a log that is full: compacts all that it may, the active segment too. */
    void runIfAnythingCanGo() throws IOException {
        if (lock.isHeldByCurrentThread()) {
            return; // A progress listener is appending.
        }
        lock.lock();
        try {
            Snapshot now = state.fresh(Freshness.COMMITS);
            long from =
                    settings.isExpired(oldestTombstone, tools.write().clock().millis())
                                    || holds.tombstonesHeldFrom(now.manifest()) > tombstonesHeldFrom
                            ? 0
                            : uncompactedFrom(now.manifest());
            long end = Math.min(now.nextSequence(), holds.lowestHeld(now.manifest()));
            if (Math.max(from, now.firstSequence()) < end) {
                SegmentEntry active = now.manifest().active();
                if (active != null && active.firstSequence() < end) {
                    tools.editor().sealActive();
                }
                compactFrom(from, true, (done, total) -> {});
            }
        } finally {
            lock.unlock();
        }
    }

    private long uncompactedFrom(Manifest manifest) {
        return Math.min(compactedTo, manifest.truncations().lowestCutSince(truncations));
    }

    private static boolean isWorthwhile(Manifest manifest, long from, long to) {
        long oldBytes = 0;
        long newBytes = 0;
        for (SegmentEntry entry : manifest.segments()) {
            if (entry.nextSequence() <= from) {
                oldBytes += entry.bytes();
            } else if (entry.nextSequence() <= to && !manifest.isActive(entry.id())) {
                newBytes += entry.bytes();
            }
        }
        return newBytes > 0 && newBytes >= oldBytes;
    }

    private long compactFrom(long start, boolean inBackground, Progress progress) throws IOException {
        Manifest manifest = state.fresh(Freshness.COMMITS).manifest();
        SegmentEntry active = manifest.active();
        long end =
                Math.min(holds.lowestHeld(manifest), active == null ? manifest.nextSequence() : active.firstSequence());
        truncations = manifest.truncations().count();
        compactedTo = start;
        long removed = 0;
        for (long from = start; Math.max(from, state.known().firstSequence()) < end; ) {
            CompactionPass pass = new CompactionPass(tools, settings, truncations, oldestTombstone, inBackground);
            try {
                if (!pass.run(Math.max(from, state.known().firstSequence()), end, progress)) {
                    break;
                }
                from = pass.horizon();
                compactedTo = from;
            } catch (Fault e) {
                // After a trim it goes on from the new start. After a truncation its keys may be wrong.
                if (e.kind() != Fault.Kind.NO_SUCH_RECORD) {
                    throw e;
                }
                if (state.known().manifest().truncations().lowestCutSince(truncations) < end) {
                    break;
                }
            } finally {
                removed += pass.removed();
                oldestTombstone = pass.oldestTombstone();
                tombstonesHeldFrom = pass.tombstonesHeldFrom();
                damage = pass.damage() == null ? damage : pass.damage();
            }
        }
        return removed;
    }
}
