package io.forelog.owner;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.forelog.catalog.Catalog;
import io.forelog.catalog.CatalogStore;
import io.forelog.catalog.Contender;
import io.forelog.catalog.Cursors;
import io.forelog.catalog.Edit;
import io.forelog.catalog.LinkEdit;
import io.forelog.catalog.LogKind;
import io.forelog.catalog.OwnerEdit;
import io.forelog.catalog.OwnerState;
import io.forelog.catalog.Ownership;
import io.forelog.catalog.OwnershipCheck;
import io.forelog.catalog.SavedCursor;
import io.forelog.catalog.SegmentEdit;
import io.forelog.catalog.SpaceReclaimer;
import io.forelog.catalog.Takeover;
import io.forelog.format.BodyPacker;
import io.forelog.format.FrameTransforms;
import io.forelog.format.SegmentEntry;
import io.forelog.format.SegmentLayout;
import io.forelog.read.ReadAccess;
import io.forelog.read.SegmentScan;
import io.forelog.read.SegmentSource;
import io.forelog.repair.LaterSegments;
import io.forelog.repair.LogDeletion;
import io.forelog.runtime.BackgroundFailures;
import io.forelog.runtime.Damage;
import io.forelog.runtime.Events;
import io.forelog.runtime.Fault;
import io.forelog.runtime.LogContext;
import io.forelog.runtime.Notes;
import io.forelog.storage.Appender;
import io.forelog.storage.SegmentId;
import io.forelog.storage.Storage;
import io.forelog.storage.support.Attempts;
import io.forelog.upkeep.Compaction;
import io.forelog.write.ActiveSegment;
import io.forelog.write.LogWriter;
import java.io.IOException;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes the caller the owner of a log: creates it, or recovers it from the manifest, the active segment and the cursors.
 * This is the I/O of what {@link RecoveryDecision} decides. Whatever fails, no record has been changed.
 */
public final class LogRecovery {
    private final OwnershipCheck ownership;
    private final Takeover takeover;
    /** Through the ownership check's guard, so for changes only once the epoch is raised. */
    private final LogContext context;

    private final Storage storage;
    private final Storage unguarded;
    private final BackgroundFailures failures;
    private final OwnerSettings settings;
    private final Admission admission;
    private final CatalogStore store;
    private final SpaceReclaimer reclaimer;

    /** Null for an owner that has no keys for an encrypted log. */
    private @Nullable BodyPacker packer;

    private @Nullable SegmentScan scan;
    private boolean created;
    private boolean closedCleanly;

    /** A time at which the new epoch was stored already. */
    private long claimedNanos;

    /** What was found. There is damage only for an {@link Admission} that accepts it. */
    public record Findings(
            boolean created,
            boolean closedCleanly,
            long nextSequence,
            long scannedBytes,
            long cutBytes,
            long cutRecords,
            @Nullable Damage damage) {}

    private LogRecovery(LogContext context, OwnerSettings settings, Admission admission) {
        this.admission = admission;
        this.unguarded = context.storage();
        this.takeover = Takeover.of(unguarded);
        this.ownership = new OwnershipCheck(context);
        this.storage = ownership.guard();
        this.context = context.with(storage);
        this.settings = settings;
        this.store = new CatalogStore(unguarded); // Its swap is a check by itself.
        this.failures = new BackgroundFailures(context.life().location());
        this.reclaimer = new SpaceReclaimer(storage, context.workers(), failures);
    }

    public static Owner open(
            LogContext context,
            OwnerSettings settings,
            Admission admission,
            SegmentSource segments,
            Function<IOException, Throwable> publicError)
            throws IOException {
        LogRecovery recovery = new LogRecovery(context, settings, admission);
        Events.Span event = Events.recovery();
        try {
            Owner owner = recovery.open(segments, publicError);
            SegmentId scanned =
                    recovery.scan == null ? null : recovery.scan.kept().id();
            event.finish(
                    context.life().location(),
                    scanned,
                    owner.findings().scannedBytes(),
                    owner.findings().cutBytes());
            return owner;
        } catch (IOException | RuntimeException | Error e) {
            recovery.reclaimer.close();
            recovery.failures.close();
            throw e;
        }
    }

    private Owner open(SegmentSource segments, Function<IOException, Throwable> publicError) throws IOException {
        if (!settings.createIfMissing()) {
            // Before the lock, which would make the place.
            RecoveryDecision.requireName(store.require().owner().name(), settings.expectedName());
        }
        if (settings.compaction().inBackground()) {
            Compaction.requireSupport(storage);
        }
        RecoveryDecision.requireSuitable(settings);
        // Before the lock too: a missing codec or a malformed key leaves nothing behind.
        BodyPacker first = context.transforms().forAnyLog();
        Contender.claim(storage, admission.audience());
        Catalog catalog = raiseEpoch(first);
        claimedNanos = context.workers().nanoTime();
        OwnerState state = new OwnerState(
                store, catalog, context, reclaimer, ownership, settings.write().clock());
        failures.keepIn(
                new Notes(storage, catalog.logId()),
                created,
                catalog.kind() == LogKind.SHARED && context.transforms().hasKeys());
        // From now on, since a recovery may take longer than a lease.
        LeaseKeeper lease = new LeaseKeeper(context, state, failures);
        SegmentEntry active = catalog.active();
        ActiveSegment resumed = active == null ? null : recover(state, active);
        Owner owner;
        try {
            // Before any change, so that an old copy of the log cannot catch up with its archive by changes of its own.
            state.commit(new LinkEdit.SavePosition());
            if (!created && !catalog.isArchive()) {
                bringCursorsBack(state);
            }
            ReadAccess access = new ReadAccess(context, state, segments, settings.readAheadBytes())
                    .withCursorLimit(settings.retention().cursorBytes());
            owner = new Owner(
                    access,
                    state,
                    reclaimer,
                    failures,
                    lease,
                    settings,
                    findings(state),
                    roomMaker -> new LogWriter(
                            context, state, reclaimer, settings.write(), resumed, packer, roomMaker, publicError));
        } catch (IOException | RuntimeException | Error e) {
            try (resumed) {
                throw e;
            }
        }
        if (!created) {
            reclaimer.sweep(state);
        }
        return owner;
    }

    /**
     * To a cursor from a later time, a restored log has been truncated at its end. Saying so, before anything is appended,
     * moves the cursor back there, so that it skips none of the records that take those sequences.
     */
    private void bringCursorsBack(OwnerState state) throws IOException {
        Map<String, SavedCursor> ahead =
                new Cursors(storage, state).aheadOf(state.known().current());
        if (ahead.isEmpty()) {
            return;
        }
        long count = ahead.values().stream()
                .mapToLong(SavedCursor::truncations)
                .max()
                .orElseThrow();
        state.commit(new SegmentEdit.CutAtEnd(count));
        System.getLogger("io.forelog")
                .log(
                        System.Logger.Level.WARNING,
                        context.life().location() + ": the log ends before "
                                + state.known().nextSequence()
                                + " and is older than its cursors " + ahead.keySet()
                                + ", as after a restore. None goes on past that end");
    }

    private Catalog raiseEpoch(BodyPacker first) throws IOException {
        boolean checked = false;
        Contender contender = admission.contender(settings.contention(), context.workers());
        for (Attempts attempts = new Attempts("change the manifest"); ; attempts.lost()) {
            Catalog found = store.loadChecked();
            RecoveryDecision.Claim claim = RecoveryDecision.claim(found, settings);
            if (found != null && !contender.mayTake(unguarded, found)) {
                // First, or a standby that can never take over would find that out only when it is needed.
                RecoveryDecision.requireKind(found, settings.kind());
                tryKeys(found, first);
                contender.await(unguarded, found);
                continue;
            }
            created = claim != RecoveryDecision.Claim.RECOVER;
            if (claim == RecoveryDecision.Claim.CLEAR_THEN_CREATE) {
                found = LogDeletion.clear(unguarded, store, found);
                if (found == null) {
                    continue;
                }
            }
            long epoch = found == null ? 0 : found.owner().epoch();
            Edit admitted;
            if (found == null || created) {
                found = admission.create(Catalog.empty(requireNonNullElse(settings.kind(), LogKind.PLAIN)
                                .newLogId())
                        .withLastKey(first.packing().key()));
                epoch = Math.max(epoch, found.owner().epoch());
                tryKeys(found, first);
                admitted = new OwnerEdit.Install(found);
            } else {
                RecoveryDecision.requireKind(found, settings.kind());
                if (!checked) {
                    // Before the first write, so that a damaged log is left exactly as it was.
                    checked = true;
                    refuseDamage(found);
                }
                tryKeys(found, first);
                admitted = admission.admit(found, new ScannedEnd(found));
            }
            if (settings.compaction().inBackground()) {
                admitted.applyTo(found).requireCompactable();
            }
            String name = settings.name().isEmpty() ? found.owner().name() : settings.name();
            closedCleanly = found.owner().status() == Ownership.Status.CLOSED;
            long lease = takeover == Takeover.BY_FENCE ? settings.leaseMillis() : Ownership.NO_LEASE;
            Catalog own = store.commit(admitted.andThen(
                    new OwnerEdit.Claim(new Ownership(epoch + 1, name, Ownership.Status.OPEN, lease))));
            if (own != null) {
                return own;
            }
        }
    }

    private final class ScannedEnd implements Admission.End {
        private final Catalog catalog;

        ScannedEnd(Catalog catalog) {
            this.catalog = catalog;
        }

        @Override
        public long asItIs() throws IOException {
            return catalog.lastIsActive() ? scan(catalog).kept().nextSequence() : catalog.nextSequence();
        }

        @Override
        public long afterFence() throws IOException {
            SegmentEntry active = catalog.active();
            if (active != null && catalog.owner().status() == Ownership.Status.OPEN) {
                takeover.fence(unguarded, active.stored());
                if (scan != null) {
                    scan.searchAgain();
                }
            }
            return asItIs();
        }
    }

    /** Before the first write, so that an owner with the wrong keys changes nothing and fences no one. */
    private void tryKeys(Catalog catalog, BodyPacker first) throws IOException {
        FrameTransforms transforms = context.transforms();
        if (settings.keysRequired() || settings.compaction().inBackground()) {
            transforms.requireKeys(catalog);
        }
        transforms.requireNoWrongKey(catalog);
        if (settings.kind() == LogKind.SHARED) {
            transforms.requireLastKey(catalog);
        }
        packer = transforms.hasKeys() || catalog.lastKey() == null ? first : null;
    }

    private void refuseDamage(Catalog catalog) throws IOException {
        Fault mixed = LaterSegments.find(storage, catalog);
        if (mixed != null) {
            throw mixed;
        }
        SegmentEntry active = catalog.active();
        if (active == null) {
            return;
        }
        Damage damage = scan(catalog).damage();
        // The old owner may be running, and have trimmed the segment while we read it.
        if (damage != null
                && !admission.acceptsDamage()
                && new CatalogStore(storage).require().isActive(active.id())) {
            throw Fault.damaged(damage);
        }
    }

    private SegmentScan scan(Catalog catalog) throws IOException {
        SegmentEntry active = requireNonNull(catalog.active());
        if (scan == null || !scan.kept().id().equals(active.id())) {
            scan = new SegmentScan(storage, catalog.logId(), active);
        }
        scan.advance(catalog);
        return scan;
    }

    /** Returns the active segment if it is continued. Otherwise it is sealed. */
    private @Nullable ActiveSegment recover(OwnerState state, SegmentEntry active) throws IOException {
        RecoveryDecision.Approach approach = RecoveryDecision.approach(closedCleanly, tail(active));
        ActiveSegment resumed = approach == RecoveryDecision.Approach.CONTINUE ? resume(state, active) : null;
        if (resumed != null) {
            return resumed;
        }
        try {
            if (approach == RecoveryDecision.Approach.SHUT_OUT_THEN_SCAN_AGAIN
                    && takeover.shutOut(storage, active.stored(), this::pauseSinceClaim)
                    && scan != null) {
                scan.searchAgain();
            }
            seal(state, active);
            return null;
        } catch (IOException e) {
            ownership.explain(e); // A later owner may be recovering the segment too, or have removed it.
            context.life().requireNotFailed();
            throw e;
        }
    }

    private void pauseSinceClaim(long nanos) {
        context.workers()
                .pause(Math.max(0, claimedNanos + nanos - context.workers().nanoTime()));
    }

    private RecoveryDecision.Tail tail(SegmentEntry active) {
        if (scan == null || !scan.kept().id().equals(active.id())) {
            return RecoveryDecision.Tail.UNSEEN;
        }
        long end = scan.kept().end();
        return new RecoveryDecision.Tail(
                scan.damage() != null,
                end == active.end()
                        && scan.cutBytes() == 0
                        && end % settings.write().alignment() == 0,
                scan.vouchedBytes() >= end);
    }

    private @Nullable ActiveSegment resume(OwnerState state, SegmentEntry active) throws IOException {
        Appender appender =
                storage.resume(active.stored(), settings.write().segmentBytes()).orElse(null);
        if (appender == null) {
            return null;
        }
        if (appender.capacity() - active.end()
                < SegmentLayout.closingBytes(active.end(), settings.write().alignment())) {
            appender.close(); // It could not even be ended.
            return null;
        }
        SegmentScan found = requireNonNull(scan);
        state.publishTail(found.kept(), found.index());
        ownership.appendsTo(active.id(), appender);
        return ActiveSegment.resume(appender, found.header(), found.kept(), found.index(), packer, settings.write());
    }

    private void seal(OwnerState state, SegmentEntry active) throws IOException {
        SegmentScan found = scan(state.known().catalog());
        SegmentEntry kept = found.kept();
        RecoveryDecision.Ending ending = RecoveryDecision.ending(tail(active));
        if (ending == RecoveryDecision.Ending.REFUSE && !admission.acceptsDamage()) {
            throw Fault.damaged(requireNonNull(found.damage()));
        }
        if (ending == RecoveryDecision.Ending.REFUSE) {
            if (found.vouchedBytes() < kept.end() && storage.has(kept.stored())) {
                storage.harden(kept.stored(), found.vouchedBytes(), kept.end());
            }
            state.commit(new SegmentEdit.Seal(kept));
            return;
        }
        if (ending == RecoveryDecision.Ending.HARDEN_THEN_SEAL) {
            storage.harden(kept.stored(), found.vouchedBytes(), kept.end());
            if (!found.isIntactFrom(found.vouchedBytes())) {
                throw Fault.failure(
                        Fault.Kind.OTHER,
                        "the end of segment " + kept.id() + " changed during recovery. Open it again");
            }
        }
        state.commit(new SegmentEdit.Seal(kept));
        reclaimer.tidy(kept.stored());
    }

    private Findings findings(OwnerState state) {
        long next = state.known().nextSequence();
        return scan == null
                ? new Findings(created, closedCleanly, next, 0, 0, 0, null)
                : new Findings(
                        created,
                        closedCleanly,
                        next,
                        scan.scannedBytes(),
                        scan.cutBytes(),
                        scan.cutRecords(),
                        scan.damage());
    }
}
