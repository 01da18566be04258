package io.forelog.upkeep;

import static java.util.Objects.requireNonNull;

import io.forelog.fault.Fault;
import io.forelog.format.Manifest;
import io.forelog.format.SegmentEntry;
import io.forelog.holds.Hold;
import io.forelog.holds.Holds;
import io.forelog.read.ReadAccess;
import io.forelog.read.RecordCursor;
import io.forelog.state.Snapshot;
import io.forelog.write.Cleaner;
import io.forelog.write.LogWriter;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * What the owner does before it refuses an append as full, from the step that loses least to the one that loses most:
 * apply retention, compact, drop the trimmed part of the first segment, and let retention keep less than it was asked to.
 */
final class RoomMaker implements Cleaner {
    /** Up to this size a segment is read to see how much of it is trimmed. A larger one's index tells. */
    private static final long SMALL_SEGMENT_BYTES = 256 << 10;

    private final ReadAccess access;
    private final Owner owner;
    private final Rewriting rewriting;
    private final Holds holds;
    private final OwnerSettings settings;
    private final long capacity;
    /** Appends take turns, so that room is not made again for each. */
    private final ReentrantLock lock = new ReentrantLock(true);

    RoomMaker(Owner owner, Rewriting rewriting, OwnerSettings settings) {
        this.access = owner.access();
        this.owner = owner;
        this.rewriting = rewriting;
        this.holds = new Holds(access);
        this.settings = settings;
        this.capacity = access.storage().traits().capacity();
    }

    @Override
    public @Nullable String makeRoom(Manifest refusedAt, long missingBytes, long neededBytes) throws IOException {
        lock.lock();
        try {
            owner.writer().sync();
            IOException trouble = null;
            List<LogWriter.Exclusive> steps = List.of(
                    owner.retention()::apply,
                    this::compact,
                    () -> dropTrimmedPart(missingBytes),
                    () -> retainLess(missingBytes, neededBytes));
            for (int step = 0; step < steps.size() && !hasShrunk(refusedAt); step++) {
                try {
                    steps.get(step).run();
                } catch (IOException e) {
                    trouble = Fault.requireDamage(e);
                }
            }
            if (hasShrunk(refusedAt)) {
                owner.reaper().settle();
                return null;
            }
            if (trouble != null) {
                throw trouble;
            }
            return obstacle();
        } finally {
            lock.unlock();
        }
    }

    private boolean hasShrunk(Manifest before) {
        Manifest now = access.state().known().manifest();
        return !now.segmentIds().containsAll(before.segmentIds())
                || now.truncations().count() != before.truncations().count();
    }

    private void compact() throws IOException {
        if (settings.compaction().inBackground()) {
            owner.compaction().runIfAnythingIsNew();
        }
    }

    /** Only if half of the segment is trimmed, so that no more is written than is freed. */
    private void dropTrimmedPart(long missingBytes) throws IOException {
        if (missingBytes == 0 || capacity != Long.MAX_VALUE) {
            return;
        }
        owner.removal().alone(() -> {
            Snapshot snapshot = access.state().known();
            SegmentEntry first = snapshot.segmentFrom(snapshot.firstSequence());
            if (first == null
                    || first.firstSequence() >= snapshot.firstSequence()
                    || trimmedBytes(snapshot, first) < first.end() / 2) {
                return;
            }
            if (snapshot.manifest().isActive(first.id())) {
                owner.removal().sealActive();
            }
            rewriting.replace(access.state().known().manifest().segments().subList(0, 1), record -> true, any -> true);
        });
    }

    private long trimmedBytes(Snapshot snapshot, SegmentEntry first) throws IOException {
        if (first.end() > SMALL_SEGMENT_BYTES) {
            return access.indexes()
                    .of(snapshot, first)
                    .spanOf(snapshot.firstSequence())
                    .start();
        }
        long bytes = first.end();
        try (RecordCursor records = new RecordCursor(access, snapshot.firstSequence(), first.nextSequence())) {
            while (records.next()) {
                bytes -= 6L + records.record().keyLength() + records.record().valueLength();
            }
        }
        return bytes;
    }

    /** The amount that retention keeps gives way to the cap or the ring. Holds never do. */
    private void retainLess(long missingBytes, long neededBytes) throws IOException {
        if (!settings.retention().anyAmount() || (missingBytes == 0 && capacity == Long.MAX_VALUE)) {
            return; // A disk may be full for any reason, and emptying the log need not help.
        }
        Manifest manifest = access.state().reloaded().current();
        long toFree = Math.max(missingBytes, manifest.bytes() + neededBytes - capacity);
        long end = manifest.firstSequence();
        for (SegmentEntry entry : manifest.segments()) {
            end = entry.nextSequence();
            toFree -= entry.bytes();
            if (toFree <= 0) {
                break;
            }
        }
        owner.removal().trimUnlessHeld(end, manifest.truncations().count());
        if (!hasShrunk(manifest)) {
            dropTrimmedPart(missingBytes); // A hold has stopped the trim within the first segment.
        }
    }

    private String obstacle() throws IOException {
        Snapshot now = access.state().reloaded();
        Hold hold = holds.lowest(now.manifest());
        boolean held = hold != null && hold.sequence() < now.nextSequence();
        if (!settings.retention().any() && !settings.compaction().inBackground()) {
            return "No retention is set. Trim it"
                    + (held ? ". " + requireNonNull(hold).describe() : "");
        }
        if (held) {
            return requireNonNull(hold).describe();
        }
        return (settings.retention().any() ? "Retention" : "Compaction")
                + " still keeps all its records. Trim it, or give it more room";
    }
}
