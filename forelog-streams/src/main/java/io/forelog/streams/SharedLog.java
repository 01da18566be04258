package io.forelog.streams;

import io.forelog.ArchiveStats;
import io.forelog.Forelog;
import io.forelog.LogException;
import io.forelog.LogView;
import io.forelog.NoSuchRecordException;
import io.forelog.Options;
import io.forelog.Recovery;
import io.forelog.UnexpectedSequenceException;
import io.forelog.Verification;
import io.forelog.WriteStats;
import io.forelog.streams.carrier.Carrier;
import io.forelog.streams.carrier.OwnedCarrier;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The owner of a log that carries many streams. Each stream has its own name, sequences and small named values. All share the files, the
 * threads and the syncs, and changes to any of them can be made together.
 *
 * <pre>{@code
 * try (SharedLog shared = SharedLog.open(Path.of("raft"))) {
 *     long sequence = shared.stream("group-7").append(entry); // durable on return
 *     shared.apply(new Changes()                              // all or nothing, in one sync
 *             .truncateFrom("group-7", sequence)
 *             .add("group-7", replacement)
 *             .put("group-7", "vote", vote));
 * }
 * }</pre>
 *
 * <p>A log has at most 1,048,576 streams, and no more streams, values and cursors than fit in about a third of the heap. Threads, interrupts and failures are as for a {@link Forelog}.
 */
public final class SharedLog extends SharedLogView {
    private final OwnedCarrier carrier;
    private final Forelog log;
    private final Submitting submitting;
    final Upkeep upkeep;

    /** What went wrong with the last snapshot, for the caller who closes the log. */
    private final AtomicReference<@Nullable LogException> closingError = new AtomicReference<>();

    private SharedLog(OwnedCarrier carrier, Replay.Loaded loaded, OwnerTable ownerTable, Options options)
            throws LogException {
        super(ownerTable);
        this.carrier = carrier;
        this.log = carrier.forelog();
        Reserve reserve = new Reserve(carrier.space());
        Sequencer sequencer = new Sequencer(ownerTable, reserve);
        Upkeep own = new Upkeep(ownerTable, sequencer, reserve, loaded);
        this.upkeep = own;
        this.submitting = new Submitting(ownerTable, sequencer, reserve, own, options);
        carrier.onDurable(
                (end, storedBytes, stamp) -> own.flushed(Math.max(storedBytes, ownerTable.publish(end, stamp))));
        carrier.beforeClosing(this::finish);
        own.start();
        carrier.cleanWith(new ArchiveGc(
                carrier.local(),
                carrier.space(),
                ownerTable::table,
                own::snapshotFrom,
                ownerTable.table().totals.tuning));
        carrier.startRetention(submitting::applyRetention);
    }

    /** Takes the carrier over, and closes it if that fails. */
    static SharedLog on(OwnedCarrier carrier, Options options, Tuning tuning) throws LogException {
        try {
            Replay.Loaded loaded = Replay.load(carrier, tuning);
            return new SharedLog(carrier, loaded, new OwnerTable(carrier, loaded.table()), options);
        } catch (LogException | RuntimeException | Error e) {
            Forelog failed = carrier.forelog();
            try (failed) {
                throw e;
            }
        }
    }

    /**
     * Opens a shared log, with the default options.
     *
     * @param directory the log's directory
     * @return the owner, which the caller must close
     * @throws LogException as {@link #open(String, Options)} does
     */
    public static SharedLog open(Path directory) throws LogException {
        return open(directory, Options.defaults());
    }

    /**
     * Opens a shared log in a directory.
     *
     * @param directory the log's directory
     * @param options as for {@link #open(String, Options)}
     * @return the owner, which the caller must close
     * @throws LogException as that does
     */
    public static SharedLog open(Path directory, Options options) throws LogException {
        return on(OwnedCarrier.open(directory, options), options, Tuning.USUAL);
    }

    /**
     * Opens a shared log, with the default options.
     *
     * @param location a directory's path, or a location with a scheme
     * @return the owner, which the caller must close
     * @throws LogException as {@link #open(String, Options)} does
     */
    public static SharedLog open(String location) throws LogException {
        return open(location, Options.defaults());
    }

    /**
     * Creates a shared log or recovers it, and becomes its owner. This reads the last snapshot of the streams and what follows it,
     * which is about a segment at most. The first open after a repair reads the whole log.
     *
     * @param location a directory's path, or a location with a scheme
     * @param options as for a {@link Forelog}, but without compaction. Retention by age and by records applies to each stream, and that by bytes is refused
     * @return the owner, which the caller must close
     * @throws LogException as {@link Forelog#open(String, Options)} does, and if the log is a plain one
     */
    public static SharedLog open(String location, Options options) throws LogException {
        return on(OwnedCarrier.open(location, options), options, Tuning.USUAL);
    }

    /**
     * Opens a view of a shared log, with the default options.
     *
     * @param directory the log's directory
     * @return the view, which the caller must close
     * @throws LogException as {@link #openView(String, Options)} does
     */
    public static SharedLogView openView(Path directory) throws LogException {
        return openView(directory, Options.defaults());
    }

    /**
     * Opens a view of a shared log in a directory.
     *
     * @param directory the log's directory
     * @param options as for {@link #openView(String, Options)}
     * @return the view, which the caller must close
     * @throws LogException as that does
     */
    public static SharedLogView openView(Path directory, Options options) throws LogException {
        return viewOf(Forelog.openView(directory, options));
    }

    /**
     * Opens a view of a shared log, with the default options.
     *
     * @param location a directory's path, or a location with a scheme
     * @return the view, which the caller must close
     * @throws LogException as {@link #openView(String, Options)} does
     */
    public static SharedLogView openView(String location) throws LogException {
        return openView(location, Options.defaults());
    }

    /**
     * Opens a view of a shared log, or of its archive. It takes no lock and creates nothing.
     *
     * @param location a directory's path, or a location with a scheme
     * @param options as for {@link Forelog#openView(String, Options)}. An encrypted log needs its keys, also to list the streams
     * @return the view, which the caller must close
     * @throws LogException as that does, and if the log is a plain one
     */
    public static SharedLogView openView(String location, Options options) throws LogException {
        return viewOf(Forelog.openView(location, options));
    }

    private static SharedLogView viewOf(LogView view) throws LogException {
        try {
            return new SharedLogView(new ViewTable(Carrier.of(view)));
        } catch (LogException | RuntimeException | Error e) {
            try (view) {
                throw e;
            }
        }
    }

    /**
     * Does what {@link Forelog#verify(String, Options)} does, and then checks the index of the streams against their records. A warning
     * names the streams that any damage touches.
     *
     * @param location a directory's path, or a location with a scheme
     * @param options without the keys of an encrypted log, the index is not checked, and a warning says so
     * @return what was found; damage is no exception here
     * @throws LogException if there is no shared log, or the storage fails
     */
    public static Verification verify(String location, Options options) throws LogException {
        return IndexCheck.after(Forelog.verify(location, options), () -> Forelog.openView(location, options), options);
    }

    @Override
    public LogStream stream(String name) {
        return new LogStream(keeper, submitting, name);
    }

    /**
     * Makes a set of changes, and returns when they and all before them are durable. If one is refused, none is made.
     *
     * @param changes whose records and values may together have {@link Options#batchLimit()} bytes
     * @throws NoSuchRecordException if a trim or a truncation lies outside its stream
     * @throws UnexpectedSequenceException if an expectation is not met
     * @throws LogException if they are not known to be durable
     */
    public void apply(Changes changes) throws LogException {
        changes.setApplied(false);
        submitting.apply(changes.size(), changes::draft);
        changes.setApplied(true);
    }

    /**
     * Makes a set of changes without waiting for the flush. It has its place in the order when this returns.
     *
     * @param changes as for {@link #apply}
     * @return a future that completes when they are durable, or else with a {@link LogException}
     */
    public CompletableFuture<Void> applyAsync(Changes changes) {
        changes.setApplied(false);
        CompletableFuture<Long> durable = submitting.applyAsync(changes.size(), changes::draft);
        changes.setApplied(!durable.isCompletedExceptionally());
        return durable.thenAccept(result -> {});
    }

    /**
     * Removes a stream with its records, values and cursors, durably. A later change under the same name starts a new one at sequence 0. Its bytes stay in the files for a while, or until a {@link #purge}.
     *
     * @param name the stream's name
     * @return false if there was none
     * @throws LogException if the storage fails
     */
    public boolean drop(String name) throws LogException {
        Limits.streamName(name);
        return submitting.apply(Submitting.Size.SMALL, set -> set.drop(name) ? 1 : 0) == 1;
    }

    /**
     * Does what {@link Forelog#purge} does, for all records, values and streams that were removed or replaced so far. It reads the whole log.
     *
     * @throws LogException as that does, and while the log has the {@linkplain #lossMarked() mark of a loss}
     */
    public void purge() throws LogException {
        upkeep.requireNoLossMark();
        log.purge();
    }

    /**
     * Trims now what retention would soon trim in the background.
     *
     * @throws LogException if the storage fails
     */
    public void applyRetention() throws LogException {
        submitting.sync();
        submitting.applyRetention();
    }

    @Override
    void flushWaiting() throws LogException {
        submitting.sync();
    }

    /**
     * Waits until every change that was made before this call is durable.
     *
     * @throws LogException if some may not be
     */
    public void sync() throws LogException {
        log.sync();
    }

    /**
     * Ships at once, and waits until the archive durably holds every change that was made before this call.
     *
     * @param timeout how long to wait; shipping goes on afterwards
     * @return false if that was not known in time
     * @throws LogException as {@link Forelog#awaitArchived} does
     */
    public boolean awaitArchived(Duration timeout) throws LogException {
        return log.awaitArchived(carrier.syncLocally(), timeout);
    }

    /** {@return the future of {@link #awaitArchived}, on the terms of {@link Forelog#archivedAsync}} */
    public CompletableFuture<Void> archivedAsync() {
        try {
            return log.archivedAsync(carrier.syncSoon());
        } catch (LogException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /**
     * Clears the {@linkplain #lossMarked() mark of a loss}, durably, so that the streams take changes again as they are now. Without a mark it does nothing.
     * A Raft node must not do this and carry on, since it may have forgotten a vote.
     *
     * @throws LogException if the storage fails
     */
    public void acceptLoss() throws LogException {
        upkeep.acceptLoss();
    }

    /** {@return what opening the log found. Its sequences are those of the log that carries the streams} */
    public Recovery recovery() {
        return log.recovery();
    }

    /** {@return as {@link Forelog#failure()}} */
    public CompletionStage<LogException> failure() {
        return log.failure();
    }

    /** {@return as {@link Forelog#writeStats()}, with each change as a record} */
    public WriteStats writeStats() {
        return log.writeStats();
    }

    /** {@return as {@link Forelog#archiveStats()}} */
    public Optional<ArchiveStats> archiveStats() {
        return log.archiveStats();
    }

    /** {@return as {@link Forelog#backgroundFailures()}, with the job {@code reclaiming}, which writes snapshots and gives space back} */
    public Map<String, String> backgroundFailures() {
        return log.backgroundFailures();
    }

    private void finish() {
        try {
            upkeep.finish();
        } catch (LogException e) {
            closingError.set(e);
        }
    }

    /**
     * Flushes what waits, writes a snapshot, completes every future and gives up the log, as {@link Forelog#close} does.
     *
     * @throws LogException if changes from {@code write} were not made durable, or the storage fails now. The log is closed all the same
     */
    @Override
    public void close() throws LogException {
        super.close();
        LogException error = closingError.getAndSet(null);
        if (error != null) {
            throw error;
        }
    }
}
