package io.forelog.write;

import static io.forelog.write.LogWriter.ANY_SEQUENCE;
import static io.forelog.write.LogWriter.NOT_TAKEN;
import static java.util.Objects.requireNonNull;

import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.fault.Fault;
import io.forelog.format.BodyEncoder;
import io.forelog.format.BodyPacker;
import io.forelog.format.Manifest;
import io.forelog.format.RecordList;
import io.forelog.format.SegmentEntry;
import io.forelog.manifest.OwnerState;
import io.forelog.pool.Workers;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Finds room for a batch, gives it its sequences, copies it into the shared buffer, and starts a new segment when the active one is full or
 * old. The caller holds the lock of the write path, which a wait releases.
 */
final class Intake {
    record Parts(
            WriteBuffer buffer,
            FlushScheduler scheduler,
            FlushPacking packing,
            PackerSupply packers,
            SegmentSupply supply,
            SizeLimits limits) {}

    private final ReentrantLock lock;
    private final Condition changed;
    private final LifeCycle life;
    private final Workers workers;
    private final OwnerState state;
    private final WriteSettings settings;
    private final WriteBuffer buffer;
    private final FlushScheduler scheduler;
    private final FlushPacking packing;
    private final PackerSupply packers;
    private final SegmentSupply supply;
    private final SizeLimits limits;

    long nextSequence;
    long lastFlushWithRecords;
    boolean paused;
    Runnable afterRoll = () -> {};
    volatile boolean rolled;
    private boolean gettingReady;

    /** The time at which the batch that is being added found room. */
    private long admittedMillis;

    Intake(
            ReentrantLock lock,
            Condition changed,
            Connection connection,
            OwnerState state,
            WriteSettings settings,
            Parts parts) {
        this.lock = lock;
        this.changed = changed;
        this.life = connection.life();
        this.workers = connection.workers();
        this.state = state;
        this.settings = settings;
        this.buffer = parts.buffer;
        this.scheduler = parts.scheduler;
        this.packing = parts.packing;
        this.packers = parts.packers;
        this.supply = parts.supply;
        this.limits = parts.limits;
        this.nextSequence = state.known().nextSequence();
    }

    /** Returns the first sequence, or {@link LogWriter#NOT_TAKEN} in the place of a wait that it may not make. */
    long add(Object records, long expectedFirst, boolean mayWait) throws Fault {
        if (records instanceof byte[] value) {
            if (!admit(value.length, BodyEncoder.mostBytes(value.length, 1), 1, expectedFirst, mayWait)) {
                return NOT_TAKEN;
            }
            beginValue(value.length).put(value, 0, value.length);
            return nextSequence++;
        }
        if (records instanceof ByteBuffer value) {
            int offset = value.position();
            int length = value.remaining();
            if (!admit(length, BodyEncoder.mostBytes(length, 1), 1, expectedFirst, mayWait)) {
                return NOT_TAKEN;
            }
            beginValue(length).put(value, offset, length);
            return nextSequence++;
        }
        RecordList batch = (RecordList) records;
        if (!admit(batch.payloadBytes(), batch.mostBytes(), batch.size(), expectedFirst, mayWait)) {
            return NOT_TAKEN;
        }
        try {
            batch.encode(requireNonNull(buffer.segment()).encoder, nextSequence, admittedMillis);
        } catch (RuntimeException e) {
            life.fail(e); // Another thread changed the batch, and half of it is in the buffer.
            throw e;
        }
        if (batch.size() == 0) {
            buffer.reserve(0)
                    .addEmptyFrame(); // So that it has a flush, and its place in the order of acknowledgements.
        }
        nextSequence += batch.size();
        return nextSequence - batch.size();
    }

    private BodyEncoder beginValue(int length) {
        BodyEncoder encoder = requireNonNull(buffer.segment()).encoder;
        encoder.beginRecord(nextSequence, admittedMillis, -1, length);
        return encoder;
    }

    /** Waits until the active segment's encoder has room for a batch. If it may not, it has another thread do that, and returns false. */
    private boolean admit(int payloadBytes, int plainBytes, int count, long expectedFirst, boolean mayWait)
            throws Fault {
        if (payloadBytes > settings.batchLimit()) {
            throw new IllegalArgumentException(life.location() + ": a batch of " + payloadBytes
                    + " bytes is past the batch limit of " + settings.batchLimit() + ". Nothing was appended");
        }
        int bytes = packers.mostBytes(plainBytes, count);
        limits.requirePossible(bytes);
        if (mayWait) {
            makeRoomFor(bytes, count, expectedFirst, true);
        } else if (!hasRoomFor(bytes, count, expectedFirst)) {
            getReadyInBackground(bytes);
            return false;
        }
        buffer.reserve(bytes);
        lastFlushWithRecords = buffer.openFlush();
        return true;
    }

    /** Without the batch at hand it starts no segment, which would be too small or too old by the time the batch comes. */
    private void makeRoomFor(int bytes, int count, long expectedFirst, boolean atHand) throws Fault {
        SizeLimits.Search search = null;
        PackerSupply.Choice choice = null;
        while (true) {
            life.requireWritable();
            if (paused) {
                choice = null;
                changed.awaitUninterruptibly();
                continue;
            }
            requireSequences(count, expectedFirst);
            if (!buffer.hasRoom()) {
                choice = null;
                scheduler.helpForRoom();
                continue;
            }
            long now = settings.clock().millis();
            admittedMillis = now;
            Manifest manifest = state.known().manifest();
            ActiveSegment segment = buffer.segment();
            try {
                if (segment != null && segment.takes(bytes, now)) {
                    limits.requireUnderCap(segment, bytes, false);
                    prepareSuccessorOf(segment);
                    return;
                } else if (segment != null && segment.isMostlyUnpacked()) {
                    scheduler.help();
                } else if (choice == null || !Objects.equals(choice.full(), segment)) {
                    choice = packers.chooseAfter(segment);
                } else if (prepareRoll(segment, bytes)) {
                    if (atHand) {
                        roll(segment, choice.packer(), now);
                    }
                    return;
                }
            } catch (Fault refusal) {
                choice = null;
                if (refusal.kind() == Fault.Kind.FULL && mayShrink()) {
                    scheduler.help();
                    continue;
                }
                search = search == null ? new SizeLimits.Search() : search;
                segment = buffer.segment();
                long missing = limits.missingBytes(segment, bytes, segment == null || !segment.takes(bytes, now));
                limits.seek(search, refusal, manifest, missing, bytes);
            }
        }
    }

    private void prepareSuccessorOf(ActiveSegment segment) {
        if (segment.isHalfFull()) {
            supply.prepare();
        }
    }

    /** The same without any I/O or wait. It starts a segment if one is ready, or if there is none at all. */
    private boolean hasRoomFor(int bytes, int count, long expectedFirst) throws Fault {
        for (PackerSupply.Choice choice = null; ; choice = packers.chooseAfter(buffer.segment())) {
            life.requireWritable();
            if (paused || !buffer.hasRoom()) {
                return false;
            }
            requireSequences(count, expectedFirst);
            admittedMillis = settings.clock().millis();
            ActiveSegment segment = buffer.segment();
            boolean fits = segment != null && segment.takes(bytes, admittedMillis);
            if (limits.missingBytes(segment, bytes, !fits) > 0) {
                return false;
            }
            if (fits) {
                prepareSuccessorOf(requireNonNull(segment));
                return true;
            }
            boolean mayRoll = segment == null || (segment.syncedBytes > 0 && !segment.isMostlyUnpacked());
            if (!mayRoll || !supply.hasAtOnce(ActiveSegment.leastBytes(bytes, settings), segment == null)) {
                return false;
            }
            if (choice != null) {
                boolean ready = Objects.equals(choice.full(), segment) && prepareRoll(segment, bytes);
                if (ready) {
                    roll(segment, choice.packer(), admittedMillis);
                }
                return ready;
            }
        }
    }

    private void getReadyInBackground(int bytes) {
        if (gettingReady || paused || !buffer.hasRoom()) {
            return;
        }
        workers.execute(() -> {
            lock.lock();
            try {
                makeRoomFor(bytes, 0, ANY_SEQUENCE, false);
            } catch (Fault | IllegalStateException e) {
                // Callers go on being turned away, which is counted. One who waits is told why.
                System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "no room was made", e);
            } finally {
                gettingReady = false;
                lock.unlock();
            }
        });
        gettingReady = true;
    }

    /** Whether some bytes in the buffer count for more than they may take, so that the log only seems to be full. */
    private boolean mayShrink() {
        ActiveSegment segment = buffer.segment();
        return packing.hasUnplaced() || (segment != null && segment.packs() && segment.encoder.waitingBytes() > 0);
    }

    private void requireSequences(int count, long expectedFirst) throws Fault {
        if (expectedFirst != ANY_SEQUENCE && expectedFirst != nextSequence) {
            throw Fault.refusal(
                    Fault.Kind.UNEXPECTED_SEQUENCE,
                    "the batch expected to start at sequence " + expectedFirst + ", but the next is " + nextSequence);
        }
        if (nextSequence > Long.MAX_VALUE - 1 - count) {
            throw Fault.refusal(Fault.Kind.FULL, "the log has run out of sequences");
        }
    }

    /** Sees to it that a segment can be started that holds the batch. Returns false if it had to release the lock. */
    private boolean prepareRoll(@Nullable ActiveSegment full, int batchBytes) throws Fault {
        limits.requireUnderCap(full, batchBytes, true);
        if (full != null && full.syncedBytes == 0) {
            scheduler.help(); // One roll at a time, which bounds the open files.
            return false;
        }
        Manifest manifest = state.known().manifest();
        if (manifest.segments().size() >= Manifest.MOST_SEGMENTS) {
            throw Fault.refusal(
                    Fault.Kind.FULL,
                    "the log has " + Manifest.MOST_SEGMENTS
                            + " segments, which is the limit, so its segments should be larger");
        }
        return supply.provide(ActiveSegment.leastBytes(batchBytes, settings));
    }

    private void roll(@Nullable ActiveSegment full, BodyPacker packer, long now) {
        Manifest manifest = state.known().manifest();
        SegmentEntry before =
                full == null ? manifest.last() : null; // The end of a full one is known once it is placed.
        // One that was continued without being read has no index to store. Readers search it, as they do after a crash.
        if (full != null && full.layout.index().isWhole()) {
            buffer.reserve(0).addIndex(nextSequence);
        }
        ActiveSegment next =
                ActiveSegment.start(supply.take(), manifest.logId(), nextSequence, now, before, packer, settings);
        next.previous = full;
        switchTo(next);
        buffer.reserve(0);
    }

    void switchTo(ActiveSegment next) {
        buffer.switchTo(next);
        rolled = true;
        afterRoll.run();
    }
}
