package io.forelog.write;

import static java.util.Objects.requireNonNull;

import io.forelog.catalog.OwnerState;
import io.forelog.catalog.Snapshot;
import io.forelog.catalog.SpaceReclaimer;
import io.forelog.format.BodyPacker;
import io.forelog.format.EncodedFrames;
import io.forelog.format.RecordList;
import io.forelog.format.SegmentHeader;
import io.forelog.runtime.BulkWindow;
import io.forelog.runtime.Fault;
import io.forelog.runtime.IoTask;
import io.forelog.runtime.Job;
import io.forelog.runtime.LifeCycle;
import io.forelog.runtime.LogContext;
import io.forelog.runtime.Workers;
import io.forelog.runtime.WriteMeter;
import io.forelog.storage.SegmentId;
import io.forelog.storage.Traits;
import io.forelog.storage.support.Uninterruptibly;
import io.forelog.write.Intake.Caller;
import io.forelog.write.Intake.Obstacle;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Owns the one lock of the write path, and lends threads to its parts. Those decide, and neither wait nor know the lock: {@link Intake}
 * whether a batch may enter, and {@link GroupCommit} which flush may start and which are durable. Every wait of the write path is here,
 * and every place where the lock is given up for I/O or for the user's code.
 *
 * <p>There is no timer, but for a storage's {@link FlushSpacing}. A caller who waits and finds no flush running does the flush,
 * and whatever arrives meanwhile is the next one. Background threads flush for callers who do not wait, and on slow storage for virtual threads. Whatever a flush throws fails the
 * log, and the way from there to waking everyone allocates nothing.
 */
public final class LogWriter {
    public static final long ANY_SEQUENCE = -1;
    public static final long NOT_TAKEN = -1;
    public static final long NO_ROOM = -2;

    /** For a platform thread, giving way a few times is cheaper than parking and being woken, when a flush is short. */
    private static final int YIELDS_BEFORE_PARKING = 32;

    /**
     * A virtual thread keeps its carrier while it syncs a file. Once flushes take longer than this, it leaves them to the background. That
     * costs a crowd a fifth of its speed, so it is done early only where no other carrier can go on.
     */
    private static final long CARRIER_NANOS = Runtime.getRuntime().availableProcessors() > 1 ? 5_000_000 : 500_000;

    /** For how long a key serves callers who cannot wait. Kept for longer, it could bring back one that has been retired. */
    private static final long PREPARED_KEY_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final LifeCycle life;
    private final Workers workers;
    private final Traits traits;
    private final OwnerState state;
    private final WriteSettings settings;
    private final FlushIo io;
    private final Callbacks callbacks;
    private final Acknowledgements acknowledgements;
    private final Job makingAhead;
    private final Job preparing;
    private final Job idling;
    private final Runnable background = this::flushInBackground;
    private final List<LongConsumer> afterFlush = new CopyOnWriteArrayList<>();
    private final RoomMaker roomMaker;
    private volatile @Nullable IoTask beforeFirstFlush;

    // Guarded by `lock`.
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final WriteBuffer buffer;
    private final SegmentSupply supply;
    private final Intake intake;
    private final FlushPacking packing = new FlushPacking();
    private final GroupCommit<Flush> commit;
    private final Waiters waiters = new Waiters();
    private final Gathering gathering = new Gathering();
    private final FlushSpacing spacing;
    private final IdleRule idleRule;
    private final WriteMeter meter = new WriteMeter(System.nanoTime());
    private long lastFlushWithWrites;
    private long lastFlushNanos;
    private boolean backgroundCalled;
    private boolean idlingCalled;

    /** Whether a thread is in {@link #syncForAll}, and the chain of written flushes that it has yet to take. */
    private boolean syncing;

    private @Nullable Flush unsynced;

    // For callers who cannot wait: the size of the last batch that was turned away, and the key for the next segment.
    private int turnedAwayBytes;
    private @Nullable BodyPacker preparedKey;
    private long preparedKeyNanos;

    /** The packer has the key that the open has just checked, if there is one. */
    public LogWriter(
            LogContext context,
            OwnerState state,
            SpaceReclaimer reclaimer,
            WriteSettings settings,
            @Nullable ActiveSegment resumed,
            @Nullable BodyPacker packer,
            RoomMaker roomMaker,
            Function<IOException, Throwable> publicError) {
        this.life = context.life();
        this.workers = context.workers();
        this.traits = context.storage().traits();
        this.state = state;
        this.settings = settings;
        this.roomMaker = roomMaker;
        this.io = new FlushIo(state, reclaimer, meter, context);
        this.callbacks = new Callbacks(context, publicError, this::flushForJoin);
        this.acknowledgements = new Acknowledgements(life, callbacks);
        this.buffer = new WriteBuffer(
                new BulkWindow(
                        settings.bufferBytes(),
                        traits.bulkWrites() > 1 ? context.bulk().writeBytes() : 0),
                packing,
                life,
                resumed);
        this.supply = new SegmentSupply(context.storage(), reclaimer, state.epoch(), settings);
        this.intake = new Intake(context, state, settings, buffer, supply);
        this.commit = new GroupCommit<>(traits.flushesInFlight(), traits.bulkWrites(), traits.overlapBytes());
        this.spacing = new FlushSpacing(traits);
        this.idleRule = new IdleRule(workers.nanoTime());
        this.preparedKey = resumed == null ? packer : null;
        this.preparedKeyNanos = workers.nanoTime();
        this.makingAhead = new Job(workers, this::makeSegmentAhead, life.location() + ": making a segment");
        this.preparing = new Job(workers, this::prepareForTurnedAway, life.location() + ": making room");
        this.idling = new Job(workers, this::lookWhetherIdle, life.location() + ": going idle");
        life.onChange(this::lifeChanged);
    }

    private void lock() {
        Uninterruptibly.lock(lock);
    }

    // Adding records. They are what Intake takes.

    /** Adds records and waits until they are acknowledged. */
    public long append(Object records, long expectedFirst) throws Fault {
        long sequence;
        lock();
        try {
            sequence = addOrCount(records, expectedFirst, Caller.WAITS);
        } catch (Fault | RuntimeException | Error e) {
            lock.unlock();
            throw e;
        }
        long flush = buffer.lastFlush();
        unlockAndAwait(flush);
        acknowledgements.await(flush);
        return sequence;
    }

    public long write(Object records, long expectedFirst) throws Fault {
        return write(records, expectedFirst, Caller.WAITS);
    }

    /** Returns {@link #NOT_TAKEN} in the place of any wait. */
    public long tryWrite(Object records, long expectedFirst) throws Fault {
        return write(records, expectedFirst, Caller.CANNOT_WAIT);
    }

    private long write(Object records, long expectedFirst, Caller caller) throws Fault {
        lock();
        try {
            long sequence = addOrCount(records, expectedFirst, caller);
            if (sequence == NOT_TAKEN) {
                meter.refused();
            } else {
                lastFlushWithWrites = buffer.lastFlush();
            }
            flushSoon();
            return sequence;
        } finally {
            lock.unlock();
        }
    }

    /** Like {@link #write}, for a caller who will sync: no flush starts before that, unless it is a full one. */
    public void collect(RecordList records, long expectedFirst, boolean startsFrame) throws Fault {
        lock();
        try {
            ActiveSegment segment = buffer.segment();
            if (startsFrame && segment != null) {
                segment.encoder.endFrame();
            }
            add(records, expectedFirst, Caller.WAITS);
            if (buffer.hasFullFlush()) {
                flushSoon();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Without records, the future gets the sequence after all so far, once those are durable. */
    public CompletableFuture<Long> appendAsync(@Nullable Object records, long expectedFirst) {
        AppendFuture<Long> future;
        try {
            future = callbacks.promise();
        } catch (Fault e) {
            countRefusal();
            return callbacks.refused(e);
        }
        boolean added = false;
        lock();
        try {
            long sequence = records == null ? requireEnd() : addOrCount(records, expectedFirst, Caller.WAITS);
            if (commit.isDurable(buffer.lastFlush()) && acknowledgements.has(buffer.lastFlush())) {
                return CompletableFuture.completedFuture(sequence);
            }
            callbacks.add(future, buffer.lastFlush(), sequence);
            added = true;
            flushSoon();
            return future;
        } catch (Fault e) {
            return callbacks.refused(e);
        } finally {
            lock.unlock();
            if (!added) {
                callbacks.withdraw();
            }
        }
    }

    /** Waits until all records so far are durable, and returns the sequence after them. */
    public long sync() throws Fault {
        return sync(false);
    }

    /** The same, and until they are acknowledged. */
    public long syncForCaller() throws Fault {
        return sync(true);
    }

    private long sync(boolean acknowledged) throws Fault {
        long end;
        lock();
        try {
            end = requireEnd();
        } catch (Fault | RuntimeException | Error e) {
            lock.unlock();
            throw e;
        }
        long flush = buffer.lastFlush();
        unlockAndAwait(flush);
        if (acknowledged) {
            acknowledgements.await(flush);
        }
        return end;
    }

    public CompletableFuture<Long> syncAsync() {
        return appendAsync(null, ANY_SEQUENCE);
    }

    /** Has all records so far flushed without a waiter, and returns the sequence after them. */
    public long syncSoon() throws Fault {
        lock();
        try {
            long end = requireEnd();
            flushSoon();
            return end;
        } finally {
            lock.unlock();
        }
    }

    private long requireEnd() throws Fault {
        life.requireReadable();
        life.requireNotFailed();
        return intake.nextSequence;
    }

    // An append in steps, for a caller who orders its records under a lock of its own. No other may add records then.

    /** May wait for callbacks, so it comes before that lock. The future must be staged or withdrawn. */
    public CompletableFuture<Long> promise() throws Fault {
        return callbacks.promise();
    }

    public void withdrawPromise() {
        callbacks.withdraw();
    }

    /** What the caller of {@link #stage} does about the flush. */
    public enum Staging {
        /** It will {@link #await} it, so no other thread need start it. */
        AWAITED,
        UNATTENDED,
        /** It cannot wait at all, as with {@link #tryWrite}. */
        HURRIED
    }

    /**
     * Adds records, and returns the number of their flush; or for a hurried caller {@link #NOT_TAKEN} or {@link #NO_ROOM}.
     *
     * @param reserveBytes how much of the cap or the ring they must leave; if negative, they may pass the cap
     * @param promise gets that result when they are durable
     */
    public long stage(
            RecordList records,
            long expectedFirst,
            long reserveBytes,
            @Nullable CompletableFuture<Long> promise,
            long result,
            Staging staging)
            throws Fault {
        boolean attended = staging == Staging.AWAITED;
        lock();
        try {
            intake.limits().leave(reserveBytes);
            if (add(records, expectedFirst, staging == Staging.HURRIED ? Caller.CANNOT_WAIT : Caller.WAITS)
                    == NOT_TAKEN) {
                flushSoon();
                return intake.missingBytes(turnedAwayBytes) > 0 ? NO_ROOM : NOT_TAKEN;
            }
            // Such records are read one here and one there.
            requireNonNull(buffer.segment()).encoder.endIndexedFrame();
            if (promise != null) {
                callbacks.add((AppendFuture<Long>) promise, buffer.lastFlush(), result);
            } else if (!attended) {
                lastFlushWithWrites = buffer.lastFlush();
            }
            if (!attended) {
                flushSoon();
            }
            return buffer.lastFlush();
        } finally {
            lock.unlock();
        }
    }

    public void await(long flush) throws Fault {
        lock();
        unlockAndAwait(flush);
    }

    /** Has the next records start a segment, so that the active one gets its index. */
    public void endSegment() {
        lock();
        try {
            ActiveSegment segment = buffer.segment();
            if (segment != null) {
                segment.ended = true;
            }
        } finally {
            lock.unlock();
        }
    }

    /** A caller who stages may try again, so it says itself what was refused in the end. */
    public void countRefusal() {
        lock();
        try {
            meter.refused();
        } finally {
            lock.unlock();
        }
    }

    // Making room. All of this is called with the lock held, and may release it meanwhile.

    private long addOrCount(Object records, long expectedFirst, Caller caller) throws Fault {
        try {
            return add(records, expectedFirst, caller);
        } catch (Fault | IllegalArgumentException e) {
            meter.refused();
            throw e;
        }
    }

    private long add(Object records, long expectedFirst, Caller caller) throws Fault {
        int payloadBytes = Intake.payloadOf(records);
        int bytes = intake.mostBytes(records, payloadBytes);
        if (!admit(bytes, Intake.countOf(records), expectedFirst, caller)) {
            return NOT_TAKEN;
        }
        if (requireNonNull(buffer.segment()).isHalfFull() && supply.wantAhead()) {
            makingAhead.runSoon();
        }
        return intake.add(records, payloadBytes, bytes);
    }

    /** Removes obstacles until the batch may be added. For a caller who cannot wait, it has a job do that, and returns false. */
    @SuppressWarnings("ReferenceEquality")
    private boolean admit(int bytes, int count, long expectedFirst, Caller caller) throws Fault {
        RoomSearch search = null;
        BodyPacker key = caller == Caller.WAITS ? null : preparedKey();
        while (true) {
            long removals = state.removals();
            ActiveSegment segment = buffer.segment();
            Obstacle obstacle = intake.admit(bytes, count, expectedFirst, key, caller);
            if (obstacle == Obstacle.NONE) {
                if (buffer.segment() != segment) {
                    preparedKey = null;
                }
                return true;
            }
            if (caller == Caller.CANNOT_WAIT) {
                turnedAwayBytes = bytes;
                if (obstacle != Obstacle.PAUSED && obstacle != Obstacle.BUFFER_FULL) {
                    preparing.runSoon();
                }
                return false;
            }
            // A key serves one segment, and is asked for again after a long wait.
            try {
                key = remove(obstacle, bytes, key);
                key = buffer.segment() == segment ? key : null;
                if (obstacle == Obstacle.NO_KEY && caller == Caller.PREPARES) {
                    preparedKey = key;
                    preparedKeyNanos = workers.nanoTime();
                }
            } catch (Fault refusal) {
                key = null;
                search = search == null ? new RoomSearch(roomMaker, settings.fullWaitNanos(), traits) : search;
                seekRoom(search, refusal, removals, bytes);
            }
        }
    }

    private @Nullable BodyPacker preparedKey() {
        return preparedKey != null && workers.nanoTime() - preparedKeyNanos < PREPARED_KEY_NANOS ? preparedKey : null;
    }

    /** Returns the key to try again with. */
    @SuppressWarnings("WaitNotInLoop") // The caller has the loop.
    private @Nullable BodyPacker remove(Obstacle obstacle, int bytes, @Nullable BodyPacker key) throws Fault {
        switch (obstacle) {
            case PAUSED -> {
                changed.awaitUninterruptibly();
                return null;
            }
            case BUFFER_FULL -> {
                helpForRoom();
                return null;
            }
            case NO_KEY -> {
                lock.unlock();
                try {
                    return intake.newPacker();
                } finally {
                    lock();
                }
            }
            case NO_SEGMENT -> {
                if (supply.isMaking()) {
                    changed.awaitUninterruptibly();
                } else {
                    supply.discard();
                    makeSegment(ActiveSegment.leastBytes(bytes, settings), true);
                }
            }
            case UNFLUSHED -> help();
            case LOG_FULL -> throw intake.fullness(bytes);
            case NONE -> {}
        }
        return key;
    }

    private void seekRoom(RoomSearch search, Fault refusal, long removals, int bytes) throws Fault {
        if (refusal.kind() != Fault.Kind.FULL) {
            throw refusal;
        }
        // Bytes that are not packed yet count for more than they may take, so the log may only seem to be full.
        ActiveSegment segment = buffer.segment();
        if (packing.hasUnplaced() || (segment != null && segment.packs() && segment.encoder.waitingBytes() > 0)) {
            help();
            return;
        }
        long missingBytes = intake.missingBytes(bytes);
        lock.unlock();
        try {
            search.step(refusal, removals, missingBytes, ActiveSegment.leastBytes(bytes, settings));
        } finally {
            lock();
        }
    }

    private void makeSegment(long leastBytes, boolean needed) throws Fault {
        SegmentSupply.Spare made = null;
        supply.beginMaking();
        lock.unlock();
        try {
            made = supply.create(leastBytes, needed);
        } finally {
            lock();
            supply.endMaking(made);
            changed.signalAll();
        }
    }

    private void discardSpareSegment() {
        while (supply.isMaking()) {
            changed.awaitUninterruptibly();
        }
        supply.discard();
    }

    // The jobs.

    private void makeSegmentAhead() {
        lock();
        try {
            if (supply.isDueAhead() && life.state() == LifeCycle.State.OPEN) {
                makeSegment(SegmentHeader.BYTES, false);
            }
        } catch (Fault e) {
            // The append that needs the segment tries again, and has a caller to tell.
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "could not make a segment ahead", e);
        } finally {
            lock.unlock();
        }
    }

    private void prepareForTurnedAway() {
        lock();
        try {
            admit(turnedAwayBytes, 0, ANY_SEQUENCE, Caller.PREPARES);
        } catch (Fault | IllegalStateException e) {
            // Callers go on being turned away, which is counted. One who waits is told why.
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "no room was made", e);
        } finally {
            lock.unlock();
        }
    }

    /** Until something vouches for the last flush, damage to it would pass for a torn tail. Where a flush has a price, that is accepted. */
    private void lookWhetherIdle() {
        lock();
        try {
            long millis = idleRule.millisLeft(workers.nanoTime());
            idlingCalled = millis > 0;
            if (idlingCalled) {
                idling.runWithin(millis);
            } else if (!intake.paused && life.state() == LifeCycle.State.OPEN && isSettled()) {
                if (!spacing.isOn()
                        && buffer.segment() != null
                        && intake.lastFlushWithRecords == commit.lastDurable()) {
                    buffer.reserve(0).addEmptyFrame();
                    flushSoon();
                } else {
                    buffer.shrink();
                }
            }
        } finally {
            lock.unlock();
        }
    }

    // Waiting for a flush, and finding a thread for it.

    /** With the lock held: has the bytes that were added last flushed, though no one will wait for them. */
    private void flushSoon() {
        commit.leaveUnattended(buffer.lastFlush());
        callBackground();
    }

    /** Called with the lock held, which it releases. Returns when that flush and all before it are durable. */
    @SuppressWarnings("ThreadPriorityCheck")
    private void unlockAndAwait(long number) throws Fault {
        int yields = spacing.isOn() || VirtualThreads.isCurrent() ? 0 : YIELDS_BEFORE_PARKING;
        if (!commit.hasStarted(number)) {
            gathering.arrived();
        }
        unlockAndStep(number, yields == 0, true);
        for (int round = 0; !commit.isDurable(number); round++) {
            if (commit.isIdle() ? gathering.isOn(System.nanoTime()) : round < yields) {
                Thread.yield();
            } else {
                lock();
                unlockAndStep(number, round >= yields, false);
            }
        }
    }

    /** Called with the lock held, which it releases. Runs a flush, sleeps until there is news, or does neither. */
    @SuppressWarnings("ThreadPriorityCheck")
    private void unlockAndStep(long number, boolean maySleep, boolean arriving) throws Fault {
        boolean virtual = VirtualThreads.sharesItsCarrier();
        boolean givesWay;
        Flush flush;
        Waiters.Waiter waiter = null;
        try {
            boolean mayLead = !virtual || lastFlushNanos < CARRIER_NANOS;
            // Virtual threads are not preempted. If the first flushed at once, those behind it on its carrier could
            // never join it.
            givesWay = virtual && arriving && commit.isIdle() && !commit.isDurable(number);
            flush = mayLead && !givesWay ? takeFor(number) : null;
            if (flush == null && !commit.isDurable(number)) {
                if (commit.hasFailed()) {
                    throw life.unknownOutcome();
                }
                // While callers gather, no running flush would wake them, so one stays awake to start the next.
                boolean needed = mayLead && commit.isIdle() && mayStart() && (gathering.takeWatch() || !arriving);
                if (!mayLead && !commit.hasStarted(number)) {
                    flushSoon();
                }
                waiter = maySleep && !needed && !commit.hasFailed() ? waiters.add(number) : null;
            }
        } finally {
            lock.unlock();
        }
        if (flush != null) {
            run(flush, Runner.CALLER);
        } else if (waiter != null) {
            waiter.sleep();
        } else if (givesWay) {
            Thread.yield();
        }
    }

    /** For a caller who is about to wait for a future of that flush: runs the flush if it can start now, which saves two hand-offs. */
    private void flushForJoin(long number) {
        Flush flush;
        lock();
        try {
            flush = spacing.isOn() || !commit.isOldest(number) || VirtualThreads.sharesItsCarrier()
                    ? null
                    : takeFor(number);
        } finally {
            lock.unlock();
        }
        if (flush != null) {
            run(flush, Runner.JOINER);
        }
    }

    /** With the lock held, which it releases meanwhile: runs a flush, packs one, or waits until something has changed. */
    @SuppressWarnings("WaitNotInLoop") // The caller has the loop.
    private void help() {
        hurry();
        Flush flush = take();
        if (flush != null) {
            lock.unlock();
            try {
                run(flush, Runner.CALLER);
            } finally {
                lock();
            }
        } else if (hasPacking()) {
            packOldest();
        } else if (!isSettled()) {
            changed.awaitUninterruptibly();
        }
    }

    /** Like {@link #help}, for a caller who has more to add. While others are writing, it does better to be ready for that. */
    @SuppressWarnings("WaitNotInLoop") // The caller has the loop.
    private void helpForRoom() {
        if (backgroundCalled && buffer.bufferedBytes() > buffer.waitingBytes() && !hasPacking()) {
            changed.awaitUninterruptibly();
        } else {
            help();
        }
    }

    /** With the lock held: whether no flush is running, and none will. */
    private boolean isSettled() {
        return commit.isSettled(buffer.lastFlush());
    }

    private boolean mayStart() {
        return !spacing.isWaiting()
                && !life.hasFailed()
                && commit.mayStart(buffer.waitingBytes(), buffer.hasFullFlush());
    }

    /** A caller whose own bytes are on their way leads no other flush, which would only delay its return. */
    private @Nullable Flush takeFor(long number) {
        return commit.hasStarted(number) || gathering.isOn(System.nanoTime()) ? null : takeInTurn();
    }

    /** May release the lock to wait for the turn. */
    private @Nullable Flush takeInTurn() {
        if (buffer.hasFullFlush()) {
            hurry();
        } else if (mayStart() && isEarly()) {
            awaitTurn();
        }
        return take();
    }

    private boolean isEarly() {
        return spacing.delayNanos(!commit.isIdle()) > 0 && !buffer.hasFullFlush();
    }

    private void awaitTurn() {
        boolean interrupted = false;
        spacing.setWaiting(true);
        for (long left = spacing.leftNanos(!commit.isIdle()); left > 0; left = spacing.leftNanos(!commit.isIdle())) {
            try {
                changed.awaitNanos(left);
            } catch (InterruptedException e) {
                interrupted = true;
            } catch (OutOfMemoryError e) {
                break; // The flush is early then. Others count on this thread to run it.
            }
        }
        spacing.setWaiting(false);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void hurry() {
        if (spacing.hurry()) {
            changed.signalAll();
        }
    }

    /** Starts the next flush if one may start. The caller must {@link #run} it. */
    private @Nullable Flush take() {
        if (!mayStart()) {
            return null;
        }
        Flush flush;
        try {
            flush = buffer.take();
            flush.packsItself = packing.take(flush);
            flush.startNanos = System.nanoTime();
            flush.packedNanos = flush.startNanos;
            flush.callers = gathering.started();
            spacing.started(flush);
            commit.start(flush);
        } catch (RuntimeException | Error e) {
            life.fail(e);
            return null;
        }
        callBackground();
        return flush;
    }

    private void callBackground() {
        try {
            if (buffer.hasFullFlush()) {
                hurry();
            }
            while (hasPacking() && !mayStart() && packing.addHelper()) {
                workers.execute(this::packInBackground);
            }
            if (!backgroundCalled
                    && commit.needsBackground(buffer.waitingBytes(), buffer.hasFullFlush())
                    && mayStart()) {
                backgroundCalled = true;
                workers.execute(background);
            }
        } catch (RuntimeException | Error e) {
            life.fail(e);
        }
    }

    private void flushInBackground() {
        Flush flush;
        lock();
        try {
            backgroundCalled = false;
            flush = takeInTurn();
        } finally {
            lock.unlock();
        }
        while (flush != null) {
            flush = run(flush, Runner.BACKGROUND);
        }
    }

    // Packing, which takes place without the lock.

    private boolean hasPacking() {
        return packing.hasWork() && !life.hasFailed();
    }

    private void packInBackground() {
        lock();
        try {
            while (hasPacking()) {
                packOldest();
            }
        } finally {
            packing.helperEnded();
            lock.unlock();
        }
    }

    /** With the lock held, which it releases meanwhile. */
    private void packOldest() {
        Flush flush = packing.takeOldest();
        EncodedFrames frames = flush.frames();
        lock.unlock();
        try {
            pack(flush, frames);
        } finally {
            lock();
        }
    }

    private void pack(Flush flush, EncodedFrames frames) {
        try {
            requireNonNull(flush.segment.packer).pack(frames);
            lock();
            try {
                if (!life.hasFailed()) {
                    packing.packed(flush);
                    changed.signalAll();
                }
            } finally {
                lock.unlock();
            }
        } catch (RuntimeException | Error e) {
            life.fail(e);
        }
    }

    /** Without the lock: returns when the flush has its position. */
    private void awaitPlace(Flush flush) throws Fault {
        if (flush.packsItself) {
            pack(flush, flush.frames());
        }
        if (flush.isPlaced()) {
            return;
        }
        lock();
        try {
            while (!flush.isPlaced()) {
                life.requireNotFailed();
                changed.awaitUninterruptibly();
            }
        } finally {
            lock.unlock();
        }
    }

    // Running a flush, without the lock. None of this throws.

    /** Who runs a flush. */
    private enum Runner {
        CALLER,
        /** A caller who waits for a future. */
        JOINER,
        BACKGROUND
    }

    /** Returns the next one to run if this is a background thread. */
    private @Nullable Flush run(Flush flush, Runner runner) {
        boolean inBackground = runner == Runner.BACKGROUND;
        if (!store(flush)) {
            return end(flush, false, runner);
        }
        if (flush.mostBytes > traits.overlapBytes()) {
            lock();
            try {
                // In bulk the memory goes back now, so that writing goes on beside the sync.
                buffer.release(flush);
                changed.signalAll();
                if (!flush.startsSegment && syncing) {
                    flush.nextUnsynced = unsynced;
                    unsynced = flush;
                    return inBackground ? takeNext() : null;
                }
                if (!flush.startsSegment && inBackground) {
                    return syncForAll(flush);
                }
            } finally {
                lock.unlock();
            }
        }
        return end(flush, sync(flush), runner);
    }

    /**
     * With the lock held, which it releases meanwhile: syncs that flush, and then those that others have written since, until
     * there are none. So a bulk write takes two or three threads, however far the storage lags.
     */
    private @Nullable Flush syncForAll(Flush own) {
        syncing = true;
        for (Flush written = own; written != null; ) {
            lock.unlock();
            try {
                end(written, !life.hasFailed() && sync(written), Runner.CALLER);
            } finally {
                lock();
            }
            written = unsynced;
            unsynced = null;
        }
        syncing = false;
        return takeNext();
    }

    private @Nullable Flush takeNext() {
        Flush next = isEarly() || gathering.isOn(System.nanoTime()) ? null : take();
        callBackground();
        return next;
    }

    /** Writes the flush. Here and below, false means that the log has failed. */
    private boolean store(Flush flush) {
        try {
            if (!flush.isPlaced()) {
                awaitPlace(flush);
                flush.packedNanos = System.nanoTime();
            }
            IoTask first = beforeFirstFlush;
            if (first != null) {
                first.run();
                beforeFirstFlush = null;
            }
            io.write(flush);
            return true;
        } catch (IOException | RuntimeException | Error e) {
            return fail(e);
        }
    }

    /** Syncs a chain. A flush that starts a segment comes alone. */
    private boolean sync(Flush first) {
        try {
            io.sync(first);
            if (first.startsSegment) {
                awaitOldest(first);
                io.nameSegment(first);
            }
            return true;
        } catch (IOException | RuntimeException | Error e) {
            return fail(e);
        }
    }

    private void awaitOldest(Flush flush) throws Fault {
        lock();
        try {
            while (!commit.isOldest(flush.number)) {
                life.requireNotFailed();
                changed.awaitUninterruptibly();
            }
        } finally {
            lock.unlock();
        }
    }

    private boolean fail(Throwable cause) {
        try {
            life.fail(cause instanceof IOException error ? io.explain(error) : cause);
        } catch (RuntimeException | Error e) {
            life.fail(cause);
        }
        return false;
    }

    /** Takes note that a chain of flushes has left the storage. */
    private @Nullable Flush end(Flush first, boolean stored, Runner runner) {
        Flush next = null;
        List<Waiters.Waiter> due = null;
        lock();
        try {
            for (Flush flush = first; flush != null; flush = flush.nextUnsynced) {
                commit.ended(flush.number, stored);
                if (flush.hasFrames()) {
                    buffer.release(flush);
                }
            }
            answer();
            if (runner == Runner.BACKGROUND) {
                next = takeNext();
            } else {
                callBackground();
            }
            due = waiters.takeDue(commit, mayStart());
        } catch (RuntimeException | Error e) {
            life.fail(e);
        } finally {
            changed.signalAll();
            lock.unlock();
        }
        if (due != null) {
            Waiters.wake(due);
        }
        if (runner == Runner.BACKGROUND && next == null) {
            callbacks.runHere(); // It has no flush to run, so a slow callback holds none up.
        } else if (runner == Runner.JOINER) {
            callbacks.completeBare();
        } else {
            callbacks.callRunner();
        }
        return next;
    }

    /** With the lock held: gives each flush whose fate is settled to those who wait for it, in order. */
    private void answer() {
        // Readers come first, so that whoever is told of a record can read it.
        for (Flush flush = commit.nextStored(); flush != null && !life.hasFailed(); flush = commit.nextStored()) {
            spacing.ended(flush);
            io.publish(flush);
            published(flush);
            if (commit.hasFailed()) {
                break;
            }
            commit.acknowledge();
            acknowledgements.durable(flush.number, flush.records > 0);
            if (commit.isIdle() && !spacing.isOn()) {
                gathering.ended(flush.callers, flush.startNanos, flush.endNanos);
            }
        }
        if (life.hasFailed()) {
            commit.fail();
            acknowledgements.end();
            waiters.wakeAll();
            hurry();
        }
    }

    private void published(Flush flush) {
        lastFlushNanos = flush.endNanos - flush.startNanos;
        idleRule.flushEnded(flush.records > 0, workers.nanoTime());
        if (!idlingCalled) {
            idlingCalled = true;
            idling.runWithin(IdleRule.QUIET_MILLIS);
        }
        for (int i = 0; i < afterFlush.size(); i++) {
            afterFlush.get(i).accept(flush.records > 0 ? flush.bytes : 0);
        }
    }

    private void lifeChanged() {
        lock();
        try {
            if (life.hasFailed()) {
                answer();
            }
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    // For the owner's other parts.

    /** Sets a task that runs under the lock when a segment is started. */
    public void afterEachRoll(Runnable task) {
        intake.afterRoll = task;
    }

    /** Adds a task that runs under the lock when a flush has become durable. It gets the flush's size, or 0 if that has no records. */
    public void afterEachFlush(LongConsumer task) {
        afterFlush.add(task);
    }

    /** Sets a task that runs without the lock before anything is written, and may wait. If it throws, the log fails. */
    public void beforeFirstFlush(IoTask task) {
        beforeFirstFlush = task;
    }

    public Acknowledgements acknowledgements() {
        return acknowledgements;
    }

    /** Treats the log as closed for appends, while its other changes go on. */
    public void refuseAppends() {
        lock();
        try {
            intake.closed = true;
        } finally {
            lock.unlock();
        }
    }

    /** For a task that runs after a flush: no record that this owner has stamped has a later time. */
    public long latestStamp() {
        return intake.latestMillis;
    }

    /** Whether this owner has started a segment. */
    public boolean hasRolled() {
        return intake.rolled;
    }

    public WriteMeter.Reading reading() {
        lock();
        try {
            return meter.read(buffer.bufferedBytes(), System.nanoTime());
        } finally {
            lock.unlock();
        }
    }

    public SegmentId newSegmentId() {
        return supply.nextId();
    }

    /** Holds appends back, flushes what waits, and runs the work. Appends go on from the end that it leaves. */
    public void pauseFor(IoTask work) throws IOException {
        pause();
        try {
            life.requireWritable();
            work.run();
        } finally {
            resume();
        }
    }

    private void pause() {
        lock();
        try {
            while (intake.paused) {
                changed.awaitUninterruptibly();
            }
            intake.paused = true;
            try {
                while (!isSettled()) {
                    help();
                }
            } catch (RuntimeException | Error e) {
                intake.paused = false;
                changed.signalAll();
                throw e;
            }
        } finally {
            lock.unlock();
        }
    }

    private void resume() throws IOException {
        ActiveSegment sealed = null;
        lock();
        try {
            Snapshot now = state.known();
            intake.nextSequence = now.nextSequence();
            if (!now.catalog().lastIsActive()) {
                sealed = buffer.segment();
                buffer.switchTo(null);
                // A later segment must have a later id than any that was rewritten before this.
                discardSpareSegment();
            }
        } finally {
            intake.paused = false;
            changed.signalAll();
            lock.unlock();
        }
        if (sealed != null) {
            sealed.close();
        }
    }

    /**
     * Flushes what waits and closes the segments. The life cycle must be CLOSING, which keeps appends out.
     *
     * @return whether records were lost whose callers cannot know it
     */
    public boolean close() throws IOException {
        pause();
        ActiveSegment last;
        boolean lostWrites;
        lock();
        try {
            discardSpareSegment();
            last = buffer.segment();
            buffer.switchTo(null);
            buffer.shrink();
            lostWrites = lastFlushWithWrites > commit.lastDurable();
            acknowledgements.end();
        } finally {
            intake.paused = false;
            changed.signalAll();
            lock.unlock();
        }
        if (last != null) {
            try (last) {
                if (!life.hasFailed()) {
                    state.ownership().endAppending(state.known().catalog());
                }
            } catch (IOException e) {
                life.fail(e);
                throw life.unknownOutcome();
            }
        }
        return lostWrites;
    }

    /** After {@link #close}: returns when every future is complete, unless a callback is stuck or is the caller. */
    public void awaitCallbacks() {
        callbacks.awaitAll();
    }
}
