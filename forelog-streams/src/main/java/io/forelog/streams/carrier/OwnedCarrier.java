package io.forelog.streams.carrier;

import io.forelog.Forelog;
import io.forelog.Internals;
import io.forelog.LogException;
import io.forelog.Options;
import io.forelog.catalog.Edit;
import io.forelog.catalog.LogKind;
import io.forelog.catalog.OwnerEdit;
import io.forelog.format.RecordList;
import io.forelog.owner.Owner;
import io.forelog.runtime.BackgroundFailures;
import io.forelog.runtime.Fault;
import io.forelog.tier.StreamCleaner;
import io.forelog.write.LogWriter;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Writes the log that carries the streams. The caller adds one batch at a time; all else is thread-safe. */
public final class OwnedCarrier extends Carrier {
    /** For a batch that may use all the room there is, and pass a cap. */
    public static final long NO_RESERVE = -1;

    /** Hears of flushes. */
    public interface Listener {
        /** No record that the log has stamped has a later time than that. */
        void flushed(long end, long storedBytes, long latestStamp);
    }

    /** Background work.  */
    public interface Job {
        void run() throws LogException;
    }

    private final Forelog log;
    private final Owner owner;
    private final LogWriter writer;
    private final Space space;

    private OwnedCarrier(Forelog log) {
        super(log);
        this.log = log;
        this.owner = Internals.ownerOf(log);
        this.writer = owner.writer();
        this.space = new Space(owner, refusals(), Edit::nothing);
    }

    public static OwnedCarrier open(Path directory, Options options) throws LogException {
        return new OwnedCarrier(Internals.open(directory, options, LogKind.SHARED));
    }

    public static OwnedCarrier open(String location, Options options) throws LogException {
        return new OwnedCarrier(Internals.open(location, options, LogKind.SHARED));
    }

    public Forelog forelog() {
        return log;
    }

    public Space space() {
        return space;
    }

    /** For a caller who has changed nothing yet. */
    public void requireWritable() throws LogException {
        try {
            access.life().requireWritable();
        } catch (Fault e) {
            throw refusals().translate(e);
        }
    }

    /** May wait for callbacks, so the caller must hold no lock. The future must be added or withdrawn. */
    public CompletableFuture<Long> promise() throws LogException {
        try {
            return writer.promise();
        } catch (Fault e) {
            throw refusals().translate(e);
        }
    }

    public void withdrawPromise() {
        writer.withdrawPromise();
    }

    /**
     * Adds a batch at a position, and returns the number of its flush; or what {@link LogWriter#stage} does for a hurried caller.
     *
     * @param reserveBytes how much of the cap or the ring it must leave
     * @param promise gets that result when it is durable
     */
    public long add(
            Records records,
            long position,
            long reserveBytes,
            @Nullable CompletableFuture<Long> promise,
            long result,
            LogWriter.Staging staging)
            throws LogException {
        try {
            return writer.stage(records.list, position, reserveBytes, promise, result, staging);
        } catch (Fault e) {
            throw refusals().translate(e);
        }
    }

    /** Starts a segment, so that the active one gets its index. A log that has no room for that stays as it is. */
    public void endSegment() throws LogException {
        writer.endSegment();
        try {
            writer.collect(new RecordList(), LogWriter.ANY_SEQUENCE, false);
            writer.sync();
        } catch (Fault e) {
            if (e.kind() != Fault.Kind.FULL || !e.refused()) {
                throw refusals().translate(e);
            }
        }
    }

    public void countRefusal() {
        writer.countRefusal();
    }

    public void await(long flush) throws LogException {
        try {
            writer.await(flush);
        } catch (Fault e) {
            throw refusals().translate(e);
        }
    }

    /** For a flush that is durable: returns when a caller may be told of it, which a maximum lag can put off. */
    public void awaitAcknowledged(long flush) throws LogException {
        try {
            writer.acknowledgements().await(flush);
        } catch (Fault e) {
            throw refusals().translate(e);
        }
    }

    public boolean isAcknowledged(long flush) {
        return writer.acknowledgements().has(flush);
    }

    /** Returns the end of the log once all is durable, whatever the archive does. */
    public long syncLocally() throws LogException {
        return refusals().call(writer::sync);
    }

    /** Has all flushed, and returns the end that the log will then have. */
    public long syncSoon() throws LogException {
        return refusals().call(writer::syncSoon);
    }

    public void cleanWith(StreamCleaner cleaner) {
        Internals.cleanWith(log, cleaner);
    }

    /** The listener hears of each new durable end before any caller does. It runs under the writer's lock, so it must not block. If it throws, the log fails. */
    public void onDurable(Listener listener) {
        owner.writer()
                .afterEachFlush(
                        bytes -> listener.flushed(owner.state().known().nextSequence(), bytes, writer.latestStamp()));
    }

    /** The listener runs when the log fails or closes. */
    public void onEnd(Runnable listener) {
        access.life().onChange(listener);
    }

    /** The task runs when the log is closed, while it still takes changes and before its archive is left. */
    public void beforeClosing(Runnable task) {
        owner.beforeClosing(task);
    }

    /** Runs the work now and then. What this returns has it run soon. */
    public Runnable startReclaiming(Job job) {
        return owner.startJob(BackgroundFailures.RECLAIMING, job::run);
    }

    /** Has the work run now and then. */
    public void startRetention(Job job) {
        owner.newJob(BackgroundFailures.RETENTION, job::run)
                .every(access.context().upkeepMillis())
                .runSoon();
    }

    /** The lowest cursor of the log as a whole that holds retention back, or {@code Long.MAX_VALUE}. */
    public long lowestCursor() throws LogException {
        return refusals()
                .call(() -> access.newHolds().lowestCursor(owner.state().known().catalog()));
    }

    /** Returns whether retention may remove records before that position. A cursor may have come meanwhile. */
    public boolean announceRetention(long position) throws LogException {
        return refusals().call(() -> access.newHolds().announceRetention(owner.state(), position));
    }

    /** Makes a snapshot count, in the place of the one before. All its parts must be durable. */
    public void count(Counted snapshot) throws LogException {
        requireWritable();
        refusals().run(() -> owner.state().commit(new OwnerEdit.StreamSnapshot(snapshot.start(), snapshot.end())));
    }

    /** Unless the snapshot that counts is still good, it goes too, and each open rebuilds the index until there is another. */
    public void clearLossMark(boolean keepsSnapshot) throws LogException {
        requireWritable();
        refusals().run(() -> owner.state().commit(new OwnerEdit.AcceptLoss(keepsSnapshot)));
    }
}
