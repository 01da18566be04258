package io.forelog.write;

import io.forelog.fault.Fault;
import io.forelog.format.Manifest;
import io.forelog.format.SegmentEntry;
import io.forelog.format.SegmentLayout;
import io.forelog.manifest.OwnerState;
import io.forelog.storage.Traits;
import java.io.IOException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Knows whether the log may grow, has it cleaned if not, and lets callers wait. The writer's lock guards it. */
final class SizeLimits {
    private static final long POLL_NANOS = 10_000_000;

    /** Bounds the times for which one append makes room that others then take. */
    private static final int MOST_CLEANINGS = 1000;

    /** One append's search for room. */
    static final class Search {
        private final long startNanos = System.nanoTime();
        private long cleanedNanos;
        private int cleanings;
        private @Nullable String obstacle;
    }

    private final ReentrantLock lock;
    private final long cleaningPeriodNanos;
    private final WriteSettings settings;
    private final OwnerState state;
    private final Condition changed;
    private final long largestSegment;
    private long mostBytes;
    private RoomMaker roomMaker = (refusedAt, missingBytes, neededBytes) -> "Trim it";

    // The size of all segments but the one being written, and what that was worked out from.
    private long otherBytes;
    private @Nullable Manifest countedManifest;
    private @Nullable ActiveSegment countedSegment;

    SizeLimits(WriteSettings settings, OwnerState state, ReentrantLock lock, Condition changed, Traits storage) {
        this.lock = lock;
        this.cleaningPeriodNanos = 2 * storage.pollInterval().toNanos();
        this.settings = settings;
        this.state = state;
        this.changed = changed;
        this.largestSegment = Math.min(settings.capBytes(), storage.capacity());
        this.mostBytes = settings.capBytes();
    }

    /** From now on, keeps that much of the cap or the ring free. Less than nothing lifts the cap. */
    void leave(long reserveBytes) {
        mostBytes =
                reserveBytes < 0 || largestSegment == Long.MAX_VALUE ? Long.MAX_VALUE : largestSegment - reserveBytes;
    }

    void makeRoomWith(RoomMaker own) {
        roomMaker = own;
    }

    /** Refuses a batch that no wait can make room for. */
    void requirePossible(int batchBytes) throws Fault {
        if (largestSegment != Long.MAX_VALUE && ActiveSegment.leastBytes(batchBytes, settings) > largestSegment) {
            throw Fault.refusal(
                    Fault.Kind.FULL, "a batch of about " + batchBytes + " bytes can never fit in " + largestSegment);
        }
    }

    void requireUnderCap(@Nullable ActiveSegment segment, int batchBytes, boolean rolls) throws Fault {
        if (missingBytes(segment, batchBytes, rolls) > 0) {
            throw Fault.refusal(
                    Fault.Kind.FULL,
                    largestSegment < settings.capBytes() && mostBytes != settings.capBytes()
                            ? "the ring is full"
                            : "the log has reached its size cap of " + settings.capBytes() + " bytes");
        }
    }

    long missingBytes(@Nullable ActiveSegment segment, int batchBytes, boolean rolls) {
        if (mostBytes == Long.MAX_VALUE) {
            return 0;
        }
        long end = segment == null ? 0 : segment.end() + (rolls ? 0 : batchBytes);
        long bytes = bytesBesides(segment)
                + (segment == null ? 0 : end + SegmentLayout.closingBytes(end, settings.alignment()))
                + (rolls ? ActiveSegment.leastBytes(batchBytes, settings) : 0);
        return Math.max(0, bytes - mostBytes);
    }

    @SuppressWarnings("ReferenceEquality")
    private long bytesBesides(@Nullable ActiveSegment segment) {
        // Before the manifest: if it is gone by now, the manifest has its final size.
        ActiveSegment previous = segment == null ? null : segment.previous;
        Manifest manifest = state.known().manifest();
        if (manifest != countedManifest || segment != countedSegment) {
            otherBytes = previous == null ? 0 : previous.end();
            for (SegmentEntry entry : manifest.segments()) {
                boolean counted = (segment != null && entry.id().equals(segment.id))
                        || (previous != null && entry.id().equals(previous.id));
                otherBytes += counted ? 0 : entry.bytes();
            }
            countedManifest = previous == null ? manifest : null;
            countedSegment = segment;
        }
        return otherBytes;
    }

    /**
     * Cleans the log or waits a moment, with the lock released, so that the append can try again. Throws the refusal if it is
     * final: cleaning has just freed nothing, and the time to wait is up.
     */
    void seek(Search search, Fault refusal, Manifest refusedAt, long missingBytes, int batchBytes) throws Fault {
        if (refusal.kind() != Fault.Kind.FULL) {
            throw refusal;
        }
        long now = System.nanoTime();
        long left = settings.fullWaitNanos() - (now - search.startNanos);
        if (search.obstacle == null || (left > 0 && now - search.cleanedNanos >= cleaningPeriodNanos)) {
            search.obstacle = clean(refusedAt, missingBytes, ActiveSegment.leastBytes(batchBytes, settings));
            search.cleanedNanos = System.nanoTime();
            if (search.obstacle == null && ++search.cleanings >= MOST_CLEANINGS) {
                search.obstacle = "Other appends take the room as fast as it is made";
            }
        } else if (left <= 0) {
            throw refusal.explained(true, search.obstacle);
        } else {
            pause(refusal, Math.min(left, POLL_NANOS));
        }
    }

    private @Nullable String clean(Manifest refusedAt, long missingBytes, long neededBytes) {
        RoomMaker own = roomMaker;
        lock.unlock();
        try {
            return own.makeRoom(refusedAt, missingBytes, neededBytes);
        } catch (IOException e) {
            return "No room could be made: " + Fault.of(e).getMessage();
        } finally {
            lock.lock();
        }
    }

    @SuppressWarnings("WaitNotInLoop") // The caller has the loop.
    private void pause(Fault refusal, long nanos) throws Fault {
        try {
            changed.awaitNanos(nanos);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw refusal.explained(true, "The wait for room was interrupted");
        }
    }
}
