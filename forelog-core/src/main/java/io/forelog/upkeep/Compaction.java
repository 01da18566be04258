package io.forelog.upkeep;

import io.forelog.fault.Damage;
import io.forelog.fault.Fault;
import io.forelog.format.Manifest;
import io.forelog.format.RecordDecoder;
import io.forelog.format.SegmentEntry;
import io.forelog.holds.Holds;
import io.forelog.read.ReadAccess;
import io.forelog.read.RecordCursor;
import io.forelog.read.TombstoneWatch;
import io.forelog.state.OwnerState;
import io.forelog.state.Snapshot;
import io.forelog.storage.Storage;
import io.forelog.write.WriteSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Removes records that a later one with the same key has superseded.
 *
 * <p>Each pass notes the keys of as many further records as fit in memory, raises the horizon past them, and then
 * rewrites the segments below it, oldest first. The horizon goes first, since a truncation that took a superseding
 * record away would lose its key. The order keeps a tombstone until the values before it are gone.
 *
 * <p>In the background it leaves a damaged segment as it is and goes on. No tombstone after that segment expires, since
 * it may hold the value.
 */
public final class Compaction {
    /** Bounds the time for which one rewrite holds up trims and truncations. */
    private static final int MOST_SEGMENTS_READ = 4;

    private static final int MOST_SEGMENTS_MERGED = 1000;

    public record Settings(boolean inBackground, long memoryBytes, long tombstoneMillis) {}

    private final ReadAccess access;
    private final OwnerState state;
    private final Rewriting rewriting;
    private final Removal removal;
    private final Holds holds;
    private final Settings settings;
    private final WriteSettings write;

    // Guarded by `lock`, which is held for a whole compaction.
    private final ReentrantLock lock = new ReentrantLock();
    private long compactedTo;
    private long truncations;
    /** The timestamp of the oldest tombstone that the last pass has kept for its age. */
    private long oldestTombstone = Long.MAX_VALUE;
    /** The first damage that the last compaction has stepped over. */
    private @Nullable Damage damage;

    Compaction(ReadAccess access, OwnerState state, Rewriting rewriting, Removal removal, OwnerSettings settings) {
        this.access = access;
        this.state = state;
        this.rewriting = rewriting;
        this.removal = removal;
        this.holds = new Holds(access);
        this.settings = settings.compaction();
        this.write = settings.write();
    }

    static void requireSupport(Storage storage) throws Fault {
        if (storage.traits().capacity() != Long.MAX_VALUE) {
            throw Fault.refusal(
                    Fault.Kind.OTHER, "this storage cannot compact: it frees space at the start of the log only");
        }
    }

    /** Compacts the whole log, and returns how many records that removed. */
    public long run(Progress progress) throws IOException {
        requireSupport(access.storage());
        lock.lock();
        try {
            removal.sealActive();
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
    void runIfWorthwhile() throws IOException {
        lock.lock();
        try {
            Manifest manifest = state.known().manifest();
            long from = uncompactedFrom(manifest);
            if (isWorthwhile(manifest, from, Long.MAX_VALUE)
                    && isWorthwhile(
                            manifest, from, holds.lowestHeld(state.reloaded().manifest()))) {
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
            Snapshot now = state.reloaded();
            long from = isExpired(oldestTombstone, write.clock().millis()) ? 0 : uncompactedFrom(now.manifest());
            long end = Math.min(now.nextSequence(), holds.lowestHeld(now.manifest()));
            if (Math.max(from, now.firstSequence()) < end) {
                SegmentEntry active = now.manifest().active();
                if (active != null && active.firstSequence() < end) {
                    removal.sealActive();
                }
                compactFrom(from, true, (done, total) -> {});
            }
        } finally {
            lock.unlock();
        }
    }

    private boolean isExpired(long timestamp, long now) {
        return settings.tombstoneMillis() != Long.MAX_VALUE && timestamp <= now - settings.tombstoneMillis();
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

    private long compactFrom(long start, boolean stepsOverDamage, Progress progress) throws IOException {
        Manifest manifest = state.reloaded().manifest();
        SegmentEntry active = manifest.active();
        long end =
                Math.min(holds.lowestHeld(manifest), active == null ? manifest.nextSequence() : active.firstSequence());
        truncations = manifest.truncations().count();
        compactedTo = start;
        long removed = 0;
        for (long from = start; Math.max(from, state.known().firstSequence()) < end; ) {
            Pass pass = new Pass(stepsOverDamage);
            try {
                if (!pass.run(Math.max(from, state.known().firstSequence()), end, progress)) {
                    break;
                }
                from = pass.horizon;
                compactedTo = from;
            } catch (Fault e) {
                // After a trim it goes on from the new start. After a truncation its keys may be wrong.
                if (e.kind() != Fault.Kind.NO_SUCH_RECORD) {
                    throw e;
                }
                if (wasCutBelow(state.known().manifest(), end)) {
                    break;
                }
            } finally {
                removed += pass.removed;
            }
        }
        return removed;
    }

    private boolean wasCutBelow(Manifest manifest, long sequence) {
        return manifest.truncations().lowestCutSince(truncations) < sequence;
    }

    private final class Pass {
        final KeyTable keys = new KeyTable(settings.memoryBytes());
        final long now = write.clock().millis();
        final boolean stepsOverDamage;
        long horizon;
        long removed;
        /** Tombstones from here on stay. */
        long firstDamaged = Long.MAX_VALUE;

        // Neighbours that will become one segment.
        final List<SegmentEntry> group = new ArrayList<>();
        long groupBytes;
        long keptBytes;
        long groupRemoved;
        /** The sequences of the group's tombstones that expire. */
        LongSummaryStatistics groupExpired = new LongSummaryStatistics();

        Pass(boolean stepsOverDamage) {
            this.stepsOverDamage = stepsOverDamage;
        }

        /** Returns false if a new hold or a truncation is in the way. */
        boolean run(long from, long end, Progress progress) throws IOException {
            // Listed before the keys are read: after a reset, later segments hold records that they say nothing of.
            List<SegmentEntry> segments = state.known().manifest().segments();
            horizon = noteKeys(from, end);
            if (!raiseHorizon()) {
                return false;
            }
            List<SegmentEntry> below = segments.stream()
                    .filter(entry -> entry.firstSequence() < horizon)
                    .toList();
            oldestTombstone = Long.MAX_VALUE;
            long totalBytes = below.stream().mapToLong(SegmentEntry::bytes).sum();
            long doneBytes = 0;
            for (SegmentEntry entry : below) {
                if (!add(entry)) {
                    return false;
                }
                doneBytes += entry.bytes();
                progress.advanced(doneBytes, totalBytes);
            }
            return rewriteGroup();
        }

        private long noteKeys(long start, long end) throws IOException {
            for (long from = start; from < end; ) {
                try (RecordCursor records = new RecordCursor(access, from, end)) {
                    while (records.next()) {
                        access.life().requireWritable();
                        if (records.record().keyLength() >= 0 && !keys.put(records.record())) {
                            return records.record().sequence();
                        }
                    }
                    break;
                } catch (Fault e) {
                    from = Math.max(from + 1, stepOver(e).nextReadable());
                }
            }
            return end;
        }

        private Damage stepOver(Fault error) throws Fault {
            Damage found = error.damage();
            if (found == null || !stepsOverDamage) {
                throw error;
            }
            return found;
        }

        private boolean raiseHorizon() throws IOException {
            boolean[] allowed = {false};
            removal.alone(() -> state.update(manifest -> {
                allowed[0] = !wasCutBelow(manifest, horizon) && holds.allow(manifest, horizon);
                return allowed[0] ? manifest.with(manifest.commits().withHorizon(horizon)) : null;
            }));
            return allowed[0];
        }

        private boolean keeps(RecordDecoder record) {
            if (record.keyLength() < 0 || record.sequence() >= horizon) {
                return true;
            }
            return !hasExpired(record) && !isSuperseded(record);
        }

        private boolean isSuperseded(RecordDecoder record) {
            return keys.latest(record) > record.sequence();
        }

        private boolean hasExpired(RecordDecoder record) {
            return record.valueLength() < 0 && isExpired(record.timestamp(), now) && record.sequence() < firstDamaged;
        }

        /** Returns false if a new hold is in the way. */
        private boolean add(SegmentEntry entry) throws IOException {
            long bytes = 0;
            long dropped = 0;
            LongSummaryStatistics expired = new LongSummaryStatistics();
            long first = Math.max(entry.firstSequence(), state.known().firstSequence());
            try (RecordCursor records = new RecordCursor(access, first, Math.max(first, entry.nextSequence()))) {
                while (records.next()) {
                    access.life().requireWritable();
                    RecordDecoder record = records.record();
                    if (keeps(record)) {
                        bytes += Rewriting.usualBytes(record);
                        if (record.valueLength() < 0
                                && record.keyLength() >= 0
                                && record.sequence() < Math.min(horizon, firstDamaged)) {
                            oldestTombstone = Math.min(oldestTombstone, record.timestamp());
                        }
                    } else {
                        dropped++;
                        if (!isSuperseded(record)) {
                            expired.accept(record.sequence());
                        }
                    }
                }
            } catch (Fault e) {
                Damage found = stepOver(e);
                damage = firstDamaged == Long.MAX_VALUE ? found : damage;
                firstDamaged = Math.min(firstDamaged, first);
                return rewriteGroup();
            }
            boolean staysAsItIs = dropped == 0 && entry.bytes() > write.segmentBytes() / 2;
            if (staysAsItIs
                    || keptBytes + bytes > write.segmentBytes()
                    || groupBytes > MOST_SEGMENTS_READ * write.segmentBytes()
                    || group.size() == MOST_SEGMENTS_MERGED) {
                if (!rewriteGroup()) {
                    return false;
                }
            }
            if (!staysAsItIs) {
                group.add(entry);
                groupBytes += entry.bytes();
                keptBytes += bytes;
                groupRemoved += dropped;
                groupExpired.combine(expired);
            }
            return true;
        }

        /** Returns false if a new hold is in the way. */
        private boolean rewriteGroup() throws IOException {
            boolean[] done = {true};
            if (groupRemoved > 0 || group.size() > 1) {
                removal.alone(() -> {
                    // Before the swap, so that a reader who sees the new segment finds the note.
                    if (groupExpired.getCount() > 0) {
                        TombstoneWatch.expiring(
                                access,
                                groupExpired.getMin(),
                                groupExpired.getMax(),
                                group.get(0).id());
                    }
                    done[0] = rewriting.replace(
                            group, keptBytes == 0 ? null : this::keeps, manifest -> holds.allow(manifest, horizon));
                });
                removed += done[0] ? groupRemoved : 0;
            }
            group.clear();
            groupBytes = 0;
            keptBytes = 0;
            groupRemoved = 0;
            groupExpired = new LongSummaryStatistics();
            return done[0];
        }
    }
}
