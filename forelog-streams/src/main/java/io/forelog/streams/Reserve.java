package io.forelog.streams;

import io.forelog.LogException;
import io.forelog.carrier.OwnedCarrier;
import io.forelog.carrier.Space;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Keeps room for removals and a snapshot, which are records too, so that a full log can be emptied.
 *
 * <p>Under a cap and on a ring, growth stops short of the limit. On a ring, which cannot be passed, removals stop short too, and the last of
 * the room is for one set that frees the oldest segments. A disk tells no limit, so there a <em>ballast</em> takes up the room. It is given back when
 * the disk is found full, or after an owner has failed, and the log grows only once it is in place again.
 */
final class Reserve {
    private static final int REMOVAL_BYTES = 24;
    private static final int FLUSH_BYTES = 64;
    private static final int LEAST_BALLAST = 8 << 10;
    private static final int MOST_BALLAST = 4 << 20;

    private final Space space;
    private final long roomBytes;

    // Guarded by `lock`; also read without. It is 0 if the ballast has not been looked at, and negative if it was given
    // back.
    private final ReentrantLock lock = new ReentrantLock();
    private volatile int ballastBytes;

    Reserve(Space space) {
        this.space = space;
        this.roomBytes = space.roomBytes();
    }

    /** How much of the cap or the ring the set must leave. */
    long after(Draft set, long indexBytes) throws LogException {
        long snapshotBytes = set.snapshotBytes() + indexBytes;
        if (set.grows && space.isOnDisk()) {
            requireBallast((long) set.streams() * (REMOVAL_BYTES + FLUSH_BYTES) + set.snapshotBytes());
        }
        if (roomBytes == Long.MAX_VALUE || (!set.grows && !space.isFixed())) {
            return OwnedCarrier.NO_RESERVE;
        }
        // A removal by itself is a flush, and an idle log adds another to vouch for it.
        long removals = (set.streams() + 2L) * 2 * Math.max(FLUSH_BYTES, space.alignment());
        // Twice, since a crash may cut one short.
        return lastBytes(set.streams()) + 2 * snapshotBytes + (set.grows ? Math.min(removals, roomBytes / 8) : 0);
    }

    /** For one set of removals, and the room that a ring loses between segments. */
    long lastBytes(int streams) {
        return (long) streams * REMOVAL_BYTES + Math.min(roomBytes / 8, 64L * space.alignment());
    }

    private void requireBallast(long bytes) throws LogException {
        int wanted = (int) Math.max(LEAST_BALLAST, Math.min(MOST_BALLAST, 2 * Long.highestOneBit(bytes)));
        if (ballastBytes < wanted) {
            lock.lock();
            try {
                space.setAside(wanted);
                ballastBytes = wanted;
            } finally {
                lock.unlock();
            }
        }
    }

    /** For a disk that is full, or may be. */
    void giveBackBallast() throws LogException {
        lock.lock();
        try {
            if (space.isOnDisk()) {
                ballastBytes = -1;
                space.giveBack();
            }
        } finally {
            lock.unlock();
        }
    }

    boolean isBallastGivenBack() {
        return ballastBytes < 0;
    }
}
