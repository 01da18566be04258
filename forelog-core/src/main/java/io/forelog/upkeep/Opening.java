package io.forelog.upkeep;

import static java.util.Objects.requireNonNull;

import io.forelog.fault.Damage;
import io.forelog.fault.Fault;
import io.forelog.format.Manifest;
import io.forelog.format.Ownership;
import io.forelog.format.SavedCursor;
import io.forelog.format.SegmentEncoder;
import io.forelog.format.SegmentEntry;
import io.forelog.holds.Cursors;
import io.forelog.read.ReadAccess;
import io.forelog.read.SegmentScan;
import io.forelog.state.BackgroundFailures;
import io.forelog.state.Connection;
import io.forelog.state.Exclusion;
import io.forelog.state.ManifestStore;
import io.forelog.state.Notes;
import io.forelog.state.OwnerState;
import io.forelog.state.Reaper;
import io.forelog.state.Tenure;
import io.forelog.storage.Appender;
import io.forelog.storage.SegmentId;
import io.forelog.storage.Storage;
import io.forelog.watch.Events;
import io.forelog.write.ActiveSegment;
import io.forelog.write.LogWriter;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes the caller the owner of a log: creates it, or recovers it from the manifest, the active segment and the cursors.
 * Whatever fails, no record has been changed.
 */
public final class Opening {
    private final Tenure tenure;
    private final Exclusion exclusion;
    /** Through the tenure's guard, so for changes only once the epoch is raised. */
    private final Connection connection;

    private final Storage storage;
    private final Storage unguarded;
    private final BackgroundFailures failures;
    private final OwnerSettings settings;
    private final ManifestStore store;
    private final Reaper reaper;

    private @Nullable SegmentScan scan;
    private boolean created;
    private boolean closedCleanly;

    /** What was found. */
    public record Findings(
            boolean created,
            boolean closedCleanly,
            long nextSequence,
            long scannedBytes,
            long cutBytes,
            long cutRecords) {}

    private Opening(Connection connection, OwnerSettings settings) {
        this.unguarded = connection.storage();
        this.exclusion = Exclusion.of(unguarded);
        this.tenure = new Tenure(connection);
        this.storage = tenure.guard();
        this.connection = connection.with(storage);
        this.settings = settings;
        this.store = new ManifestStore(unguarded); // Its swap is a check by itself.
        this.failures = new BackgroundFailures(connection.life().location());
        this.reaper = new Reaper(storage, connection.workers(), failures);
    }

    public static Owner open(
            Connection connection, OwnerSettings settings, Function<IOException, Throwable> publicError)
            throws IOException {
        Opening opening = new Opening(connection, settings);
        Events.Span event = Events.recovery();
        try {
            Owner owner = opening.open(publicError);
            SegmentId scanned =
                    opening.scan == null ? null : opening.scan.kept().id();
            event.finish(
                    connection.life().location(),
                    scanned,
                    owner.findings().scannedBytes(),
                    owner.findings().cutBytes());
            return owner;
        } catch (IOException | RuntimeException | Error e) {
            opening.reaper.close();
            opening.failures.close();
            throw e;
        }
    }

    private Owner open(Function<IOException, Throwable> publicError) throws IOException {
        if (!settings.createIfMissing()) {
            requireName(store.require(), settings.expectedName()); // Before the lock, which would make the place.
        }
        if (settings.compaction().inBackground()) {
            Compaction.requireSupport(storage);
        }
        storage.lock();
        Manifest manifest = raiseEpoch();
        OwnerState state = new OwnerState(store, manifest, connection.life(), reaper, tenure);
        failures.keepIn(new Notes(storage, manifest.logId()), created);
        ActiveSegment resumed = null;
        SegmentEntry active = manifest.active();
        if (active != null) {
            resumed = resume(state, active);
            if (resumed == null) {
                sealOrExplain(state, active);
            }
        }
        LogWriter writer = new LogWriter(connection, state, reaper, settings.write(), resumed, publicError);
        if (!created) {
            try {
                bringCursorsBack(state);
            } catch (IOException | RuntimeException e) {
                Closeable segment = writer::close;
                try (segment) {
                    throw e;
                }
            }
            reaper.sweep(state.known().manifest());
        }
        return new Owner(connection, state, writer, reaper, failures, settings, findings(state));
    }

    /**
     * To a cursor from a later time, a restored log has been truncated at its end. Saying so, before anything is appended,
     * moves the cursor back there, so that it skips none of the records that take those sequences.
     */
    private void bringCursorsBack(OwnerState state) throws IOException {
        Map<String, SavedCursor> ahead = new Cursors(new ReadAccess(connection, state, 0))
                .aheadOf(state.known().current());
        if (ahead.isEmpty()) {
            return;
        }
        long count = ahead.values().stream()
                .mapToLong(SavedCursor::truncations)
                .max()
                .orElseThrow();
        state.update(manifest -> manifest.with(manifest.truncations().add(manifest.nextSequence(), count)));
        System.getLogger("io.forelog")
                .log(
                        System.Logger.Level.WARNING,
                        connection.life().location() + ": the log ends before "
                                + state.known().nextSequence()
                                + " and is older than its cursors " + ahead.keySet()
                                + ", as after a restore. None goes on past that end");
    }

    private Manifest raiseEpoch() throws IOException {
        boolean checked = false;
        while (true) {
            Manifest found = settings.createIfMissing() ? store.loadChecked() : store.require();
            created = found == null || found.owner().status() == Ownership.Status.DELETED;
            if (found != null && created) {
                found = Deletion.clear(unguarded, store, found);
                if (found == null) {
                    continue;
                }
            }
            long epoch = found == null ? 0 : found.owner().epoch();
            if (found == null || created) {
                found = Manifest.empty(UUID.randomUUID());
            }
            requireName(found, settings.expectedName());
            exclusion.requireFree(found, settings.takeOver());
            if (!checked && !created) {
                // Before the first write, so that a damaged log is left exactly as it was.
                checked = true;
                refuseDamage(found);
            }
            String name = settings.name().isEmpty() ? found.owner().name() : settings.name();
            closedCleanly = found.owner().status() == Ownership.Status.CLOSED;
            Manifest own = found.with(new Ownership(epoch + 1, name, Ownership.Status.OPEN));
            if (store.swap(own)) {
                return own;
            }
        }
    }

    /** Refuses a log whose last owner had another name, unless the expected one is empty. */
    public static void requireName(Manifest manifest, String expected) throws Fault {
        if (!expected.isEmpty() && !expected.equals(manifest.owner().name())) {
            throw Fault.refusal(
                    Fault.Kind.OTHER,
                    "the log belongs to '" + manifest.owner().name() + "', not to '" + expected
                            + "'. Nothing was changed");
        }
    }

    private void refuseDamage(Manifest manifest) throws IOException {
        Fault mixed = LaterSegments.find(storage, manifest);
        if (mixed != null) {
            throw mixed;
        }
        SegmentEntry active = manifest.active();
        if (active == null) {
            return;
        }
        Damage damage = scan(manifest).damage();
        // The old owner may be running, and have trimmed the segment while we read it.
        if (damage != null && new ManifestStore(storage).require().isActive(active.id())) {
            throw Fault.damaged(damage);
        }
    }

    private SegmentScan scan(Manifest manifest) throws IOException {
        SegmentEntry active = requireNonNull(manifest.active());
        if (scan == null || !scan.kept().id().equals(active.id())) {
            scan = new SegmentScan(storage, manifest.logId(), active);
        }
        scan.advance(manifest);
        return scan;
    }

    /** Continues the active segment if nothing can have been written past its end. */
    private @Nullable ActiveSegment resume(OwnerState state, SegmentEntry active) throws IOException {
        boolean exact = closedCleanly
                && scan != null
                && scan.kept().id().equals(active.id())
                && scan.kept().end() == active.end()
                && scan.cutBytes() == 0
                && active.end() % settings.write().alignment() == 0;
        Appender appender = exact
                ? storage.resume(active.stored(), settings.write().segmentBytes())
                        .orElse(null)
                : null;
        if (appender == null) {
            return null;
        }
        if (appender.capacity() - active.end()
                < SegmentEncoder.closingBytes(active.end(), settings.write().alignment())) {
            appender.close(); // It could not even be ended.
            return null;
        }
        SegmentScan found = requireNonNull(scan);
        state.publishTail(found.kept(), found.index());
        tenure.appendsTo(active.id(), appender);
        return ActiveSegment.resume(appender, found.header(), found.kept(), found.index(), settings.write());
    }

    private void sealOrExplain(OwnerState state, SegmentEntry active) throws IOException {
        try {
            seal(state, active);
        } catch (IOException e) {
            tenure.explain(e); // A later owner may be recovering the segment too, or have removed it.
            connection.life().requireNotFailed();
            throw e;
        }
    }

    // The segment is never written again: stale frames past a cut could line up with new ones and come back.
    private void seal(OwnerState state, SegmentEntry active) throws IOException {
        if (!closedCleanly
                && exclusion.shutOut(storage, active.stored(), connection.workers()::pause)
                && scan != null) {
            scan.searchAgain();
        }
        SegmentScan found = scan(state.known().manifest());
        if (found.damage() != null) {

            throw Fault.damaged(found.damage());
        }
        SegmentEntry kept = found.kept();
        // Harden first: once the manifest vouches for these bytes, losing them would be damage.
        if (found.vouchedBytes() < kept.end()) {
            storage.harden(kept.stored(), found.vouchedBytes(), kept.end());
            if (!found.isIntactFrom(found.vouchedBytes())) {
                throw Fault.failure(
                        Fault.Kind.OTHER,
                        "the end of segment " + kept.id() + " changed during recovery. Open it again");
            }
        }
        state.update(manifest -> manifest.withActive(kept).sealed());
        reaper.tidy(kept.stored());
    }

    private Findings findings(OwnerState state) {
        long next = state.known().nextSequence();
        return scan == null
                ? new Findings(created, closedCleanly, next, 0, 0, 0)
                : new Findings(created, closedCleanly, next, scan.kept().end(), scan.cutBytes(), scan.cutRecords());
    }
}
