package io.forelog.write;

import static java.util.Objects.requireNonNull;

import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.fault.Fault;
import io.forelog.format.Manifest;
import io.forelog.format.SegmentHeader;
import io.forelog.manifest.SpaceReclaimer;
import io.forelog.storage.Appender;
import io.forelog.storage.SegmentId;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Provides new segments, ahead of need where it can. The writer's lock guards it, and is released during I/O. */
final class SegmentSupply {
    /** Files that someone has put here may have the ids that come next. */
    private static final int MOST_IDS_SKIPPED = Manifest.MOST_SEGMENTS;

    private static final int MANY = 16;

    /** A segment that exists on storage, and that no manifest names. */
    record Spare(SegmentId id, Appender appender) {}

    private final ReentrantLock lock;
    private final Condition changed;
    private final Connection connection;
    private final SpaceReclaimer reclaimer;
    private final long epoch;
    private final long segmentBytes;

    /** A storage keeps nothing ready for segments that are asked for with an exact size. */
    private final boolean madeToMeasure;

    private long counter;
    private @Nullable Spare spare;
    private boolean making;
    private boolean requested;

    SegmentSupply(
            ReentrantLock lock,
            Condition changed,
            Connection connection,
            SpaceReclaimer reclaimer,
            long epoch,
            WriteSettings settings) {
        this.lock = lock;
        this.changed = changed;
        this.connection = connection;
        this.reclaimer = reclaimer;
        this.epoch = epoch;
        this.segmentBytes = settings.segmentBytes();
        this.madeToMeasure =
                !settings.reusesFiles() && connection.storage().traits().capacity() == Long.MAX_VALUE;
    }

    SegmentId nextId() {
        return new SegmentId(epoch, counter++);
    }

    /** Sees to a segment of at least that capacity. Returns false if it had to release the lock, so the caller must retry. */
    boolean provide(long leastBytes) throws Fault {
        if (making) {
            awaitMaking();
            return false;
        }
        if (spare != null && spare.appender.capacity() >= leastBytes) {
            return true;
        }
        discard();
        make(leastBytes, true);
        return false;
    }

    /** Returns the segment that was provided. */
    Spare take() {
        Spare ready = requireNonNull(spare);
        spare = null;
        requested = false;
        return ready;
    }

    /**
     * Whether {@link #provide} would need no I/O.
     *
     * @param first whether no segment is being written, so that none was made ahead. Its first flush may then make it, unless its size is in doubt
     */
    boolean hasAtOnce(long leastBytes, boolean first) {
        if (first && spare == null && !making && connection.storage().traits().capacity() == Long.MAX_VALUE) {
            SegmentId id = nextId();
            long wantedBytes = Math.max(leastBytes, segmentBytes);
            spare = new Spare(id, new LateAppender(() -> connection.storage().create(id, leastBytes, wantedBytes)));
        }
        return !making && spare != null && spare.appender.capacity() >= leastBytes;
    }

    /** Returns a segment with a later id than all so far, for an owner who will soon need more. Appends must be paused. */
    Spare takeOneOfMany() throws IOException {
        discard();
        SegmentId first = new SegmentId(epoch, counter);
        lock.unlock();
        try {
            connection.storage().expect(first, MANY);
        } finally {
            lock.lock();
        }
        make(SegmentHeader.BYTES, false);
        Spare made = requireNonNull(spare);
        spare = null;
        return made;
    }

    /** Has the next segment made in the background, once for each that is taken. */
    void prepare() {
        if (!requested) {
            requested = true;
            connection.workers().execute(this::makeAhead);
        }
    }

    private void makeAhead() {
        lock.lock();
        try {
            if (requested && spare == null && !making && connection.life().state() == LifeCycle.State.OPEN) {
                make(SegmentHeader.BYTES, false);
            }
        } catch (Fault e) {
            // The append that needs the segment tries again, and has a caller to tell.
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "could not make a segment ahead", e);
        } finally {
            lock.unlock();
        }
    }

    private void make(long leastBytes, boolean needed) throws Fault {
        making = true;
        try {
            try {
                create(leastBytes);
            } catch (Fault e) {
                if (!needed || e.kind() != Fault.Kind.FULL) {
                    throw e;
                }
                lock.unlock();
                try {
                    reclaimer.settle(); // A trim may still be freeing space.
                } finally {
                    lock.lock();
                }
                create(leastBytes);
            }
        } finally {
            making = false;
            changed.signalAll();
        }
    }

    private void create(long leastBytes) throws Fault {
        for (int skipped = 0; spare == null; skipped++) {
            SegmentId id = nextId();
            Spare made = null;
            lock.unlock();
            try {
                long wantedBytes = Math.max(leastBytes, segmentBytes);
                made = new Spare(
                        id, connection.storage().create(id, madeToMeasure ? wantedBytes : leastBytes, wantedBytes));
            } catch (FileAlreadyExistsException e) {
                if (skipped == MOST_IDS_SKIPPED) {
                    throw Fault.refusal(Fault.Kind.OTHER, "segment " + id + " exists already. The append was refused");
                }
            } catch (IOException e) {
                reclaimer.delete(List.of(id));
                throw Fault.of(e).explained(true, "The append was refused");
            } finally {
                lock.lock();
            }
            spare = made;
        }
    }

    /** Gives up the spare segment, after waiting for one that is being made. */
    void discard() {
        awaitMaking();
        Spare unused = spare;
        spare = null;
        requested = false;
        if (unused != null) {
            giveUp(unused, true);
        }
    }

    /** This needs no lock. */
    void giveUp(Spare unused, boolean deletes) {
        try {
            unused.appender.close();
        } catch (IOException e) {
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "closing an unused segment", e);
        }
        if (deletes) {
            reclaimer.delete(List.of(unused.id));
        }
    }

    private void awaitMaking() {
        while (making) {
            changed.awaitUninterruptibly();
        }
    }
}
