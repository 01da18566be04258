package io.forelog.tier;

import static java.util.Objects.requireNonNull;

import io.forelog.catalog.ArchiveTerms;
import io.forelog.catalog.Attachment;
import io.forelog.catalog.Catalog;
import io.forelog.catalog.CatalogStore;
import io.forelog.catalog.Contender;
import io.forelog.catalog.Cursors;
import io.forelog.catalog.Edit;
import io.forelog.catalog.Link;
import io.forelog.catalog.LinkEdit;
import io.forelog.catalog.LogKind;
import io.forelog.catalog.Tokens;
import io.forelog.owner.Admission;
import io.forelog.owner.LogRecovery;
import io.forelog.owner.Owner;
import io.forelog.owner.OwnerSettings;
import io.forelog.owner.RecoveryDecision;
import io.forelog.runtime.Fault;
import io.forelog.runtime.LogContext;
import io.forelog.storage.Audience;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Opens a log whose options name an archive: creates it, links it, or restores it. A log that is linked to that archive already
 * opens without a look at it.
 */
public final class ArchiveLinker implements Admission {
    /** For how long the first open with an archive waits to hear whether the location is taken. */
    private static final long PATIENCE_MILLIS = 3000;

    /** What a link takes in a manifest besides its location, at most. */
    private static final int LINK_BYTES = 2000;

    /** What the caller has come for. */
    public enum Purpose {
        /** To use the log, whether or not the archive answers. */
        OPEN,
        /** To ship, for which it must answer. */
        SHIP,
        /** To restore, and nothing else. */
        RESTORE,
        /** The same, also from an archive that is incomplete or lacks segments. */
        RESTORE_BY_FORCE;

        boolean restores() {
            return this == RESTORE || this == RESTORE_BY_FORCE;
        }
    }

    /** An owner, and whether its log was restored just now. */
    public record Opened(Owner owner, boolean restored) {}

    private final LogContext local;
    private final ArchiveSettings settings;
    private final String location;
    private final Purpose purpose;
    private final Contender ofArchive;
    private boolean restores;
    private Audience audience = Audience.EVERYONE;

    private ArchiveLinker(LogContext local, ArchiveSettings settings, Purpose purpose) {
        this.local = local;
        this.settings = settings;
        this.location = requireNonNull(settings.location());
        this.purpose = purpose;
        this.ofArchive = settings.local().contention().toRestore(local.workers());
    }

    public static Opened open(
            LogContext local, ArchiveSettings settings, Purpose purpose, Function<IOException, Throwable> publicError)
            throws IOException {
        OwnerSettings own = settings.local();
        if (own.compaction().inBackground() && settings.localBytes() != null) {
            settings.applyTo(new ArchiveTerms(0, 0, 0)).requireCompactable();
        }
        ArchiveLinker linker = new ArchiveLinker(local, settings, purpose);
        try {
            linker.prepare();
        } catch (ArchiveRefusal e) {
            throw e.fault();
        }
        // The name is then checked against the archive's.
        Owner owner = LogRecovery.open(
                local, linker.restores ? own.creating(true, "") : own, linker, new TieredSegments(), publicError);
        return new Opened(owner, linker.restores);
    }

    /** Before the lock, so that a refusal leaves nothing behind. */
    private void prepare() throws IOException {
        Catalog log;
        try {
            log = new CatalogStore(local.storage()).loadChecked();
        } catch (IOException e) {
            throw Fault.requireDamage(e)
                    .explained(
                            true,
                            "Only the manifest links a log to its archive, so restore the log to an empty location to keep its offloaded records");
        }
        if (AttachDecision.isEmpty(log)) {
            if (settings.restore() || settings.local().createIfMissing()) {
                restores = decideForEmptyLocation();
            }
        } else if (purpose.restores()) {
            throw occupied();
        } else if (!(requireNonNull(log).tier() instanceof Link link
                && link.location().equals(location))) {
            checkNewLocation(log);
        }
    }

    /** Returns whether to restore. */
    private boolean decideForEmptyLocation() throws IOException {
        Catalog found;
        try {
            found = look();
        } catch (IOException e) {
            throw Fault.inArchive(location, e)
                    .explained(true, "There is no log here, and none is started before its archive has answered");
        }
        if (AttachDecision.isEmpty(found)) {
            if (purpose.restores()) {
                throw Fault.refusal(Fault.Kind.NO_SUCH_LOG, "there is no archive at " + location + " to restore from");
            }
            return false;
        }
        if (requireNonNull(found).archiveState() == null) {
            throw new ArchiveRefusal(
                    "the archive " + location + " holds a log that is no archive. "
                            + (settings.restore() ? "Use `forelog copy` for that" : "Choose an empty location for it")
                            + ". Nothing was changed",
                    false);
        }
        if (!settings.restore()) {
            throw new ArchiveRefusal(
                    "there is no log here, but the archive " + location
                            + " holds one. If a disk has failed to mount, mount it."
                            + " If it is lost, restore the log (--restore). For a new log, choose an empty archive",
                    false);
        }
        RecoveryDecision.requireKind(found, settings.local().kind());
        try (LogContext archive = local.archives().connect(location)) {
            audience = archive.storage().audience();
            RecoveryDecision.requireName(found.owner().name(), settings.local().expectedName());
            local.transforms().requireNoWrongKey(found);
            if (settings.local().kind() == LogKind.SHARED) {
                local.transforms().requireLastKey(found);
            }
            if (purpose != Purpose.RESTORE_BY_FORCE) {
                ArchiveRestore.requireWhole(archive);
            }
            ofArchive.await(archive.storage(), found);
        } catch (IOException e) {
            throw ArchiveRestore.notRestored(location, e);
        }
        return true;
    }

    private void checkNewLocation(Catalog log) throws IOException {
        Link link = log.link();
        if (link != null && link.attachment().confirmed() != Attachment.NONE) {
            requireMovedArchive(log, link);
            return;
        }
        AtomicReference<@Nullable Catalog> found = new AtomicReference<>();
        AtomicReference<@Nullable Exception> trouble = new AtomicReference<>();
        Runnable look = () -> {
            try {
                found.set(look());
            } catch (IOException | RuntimeException e) {
                trouble.set(e);
            }
        };
        if (purpose == Purpose.OPEN) {
            local.workers().runWithin(look, PATIENCE_MILLIS);
        } else {
            look.run();
        }
        Exception error = trouble.get();
        if (error instanceof RuntimeException malformed) {
            throw malformed;
        }
        if (error != null && (purpose != Purpose.OPEN || Fault.of(error).kind() == Fault.Kind.DAMAGED)) {
            throw Fault.inArchive(location, error);
        }
        if (found.get() == null || !TieredSegments.isArchiveOf(log, requireNonNull(found.get()))) {
            AttachDecision.requireEmpty(location, log, found.get());
        }
    }

    /** The archive may have been moved, or be spelt in another way. */
    private void requireMovedArchive(Catalog log, Link link) throws IOException {
        Catalog found;
        try {
            found = look();
        } catch (IOException e) {
            throw Fault.inArchive(location, e).explained(true, "The log is linked to " + link.location());
        }
        if (AttachDecision.isEmpty(found) || !TieredSegments.isArchiveOf(log, requireNonNull(found))) {
            throw new ArchiveRefusal(
                    "the log has the archive " + link.location() + ", and " + location + " is not that one. To change"
                            + " it, run `forelog archive --detach` first. Nothing was changed",
                    false);
        }
    }

    private @Nullable Catalog look() throws IOException {
        try (LogContext archive = local.archives().connect(location)) {
            return new CatalogStore(archive.storage()).loadChecked();
        }
    }

    @Override
    public Catalog create(Catalog empty) throws IOException {
        return restores
                ? ArchiveRestore.restore(local, settings, location, ofArchive, purpose)
                : linked(empty).applyTo(empty);
    }

    @Override
    public Audience audience() {
        return audience;
    }

    @Override
    public Edit admit(Catalog found, End end) throws IOException {
        if (restores) {
            throw occupied(); // Someone else was quicker.
        }
        Admission.super.admit(found, end);
        Link link = found.link();
        return link == null ? linked(found) : new LinkEdit.ChangeLink(location, settings.applyTo(link.terms()));
    }

    private Edit linked(Catalog log) throws IOException {
        if (log.owner().epoch() > 0) {
            Cursors.requireRoom(local.storage(), LINK_BYTES + 3 * location.length());
        }
        ArchiveTerms terms = settings.applyTo(new ArchiveTerms(Tokens.next(), 0, ArchiveTerms.DEFAULT_LOCAL_BYTES));
        return new LinkEdit.AddLink(location, terms, settings.clock().millis());
    }

    private static Fault occupied() {
        return Fault.refusal(
                Fault.Kind.OTHER, "there is a log here already. Restore to an empty location. Nothing was changed");
    }
}
