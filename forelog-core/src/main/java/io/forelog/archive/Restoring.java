package io.forelog.archive;

import static java.util.Objects.requireNonNull;

import io.forelog.connection.Connection;
import io.forelog.fault.Fault;
import io.forelog.format.ArchiveState;
import io.forelog.format.Attachment;
import io.forelog.format.Link;
import io.forelog.format.Manifest;
import io.forelog.format.Ownership;
import io.forelog.format.PendingCut;
import io.forelog.format.SegmentEntry;
import io.forelog.format.Shipped;
import io.forelog.holds.Cursors;
import io.forelog.owner.Admission;
import io.forelog.owner.Opening;
import io.forelog.owner.Owner;
import io.forelog.owner.OwnerSettings;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/**
 * Takes an archive over for an empty location, and works out the manifest that goes on at its end. No record is copied. The
 * location holds no log until its opener has stored that manifest, so after a crash one restores again.
 */
final class Restoring implements Admission {
    /** The lost disk may have gone on with cuts and owners of which the archive has heard nothing, but not with so many. */
    private static final int CUT_BITS = 32;

    private static final long EPOCH_LEAD = 1 << 20;

    private final long token = Tokens.next();

    private Restoring() {}

    /** The local storage must be locked. This writes the log's cursors there. */
    static Manifest restore(Connection local, ArchiveSettings settings, String location) throws IOException {
        Restoring restoring = new Restoring();
        Manifest archive;
        try {
            archive = restoring.takeOver(local.archives().connect(location), settings);
        } catch (IOException e) {
            throw Fault.inArchive(location, e).explained(Fault.of(e).refused(), "The log is not restored");
        }
        ArchiveState state = requireNonNull(archive.archiveState());
        long end = archive.nextSequence();
        long latest = archive.segments().stream()
                .mapToLong(SegmentEntry::highestTimestamp)
                .max()
                .orElse(Long.MIN_VALUE);
        Link link = new Link(
                location,
                settings.applyTo(state.terms()),
                end,
                latest,
                Shipped.of(archive, end, settings.clock().millis()),
                null,
                Attachment.confirmed(restoring.token));
        Cursors.create(local.storage(), archive.logId(), archive.truncations().count(), state.cursors());
        Manifest restored = new Manifest(
                archive.logId(),
                new Ownership(state.logEpoch(), archive.owner().name(), Ownership.Status.CLOSED),
                state.logFirst(),
                end,
                archive.commits(),
                archive.truncations(),
                List.of(),
                false,
                archive.lastKey(),
                link,
                false);
        // The archive is a past of the log, so what its last snapshot refers to is there, unless it was salvaged.
        return archive.lossMarked() ? restored.afterLoss() : restored.withLossMarked(true);
    }

    private Manifest takeOver(Connection connection, ArchiveSettings settings) throws IOException {
        OwnerSettings local = settings.local();
        OwnerSettings own = settings.owner(connection.storage().traits(), false, local.name(), local.expectedName());
        Owner archive = connection.handTo(same -> Opening.open(same, own, this, error -> error));
        Closeable owner = archive::close;
        try (owner) {
            // Whoever has read past this end must learn of it. The cut is made here, so that a second restore takes a
            // higher number.
            Manifest found = archive.state().known().current();
            long number = ((found.truncations().count() >>> CUT_BITS) + 1) << CUT_BITS;
            archive.editor().follow(PendingCut.truncation(number, found.nextSequence()));
            return archive.state().known().current();
        }
    }

    /** The epoch jumps, since a device may still have frames of the lost log, which would pass in a segment with the same id. */
    @Override
    public Manifest admit(Manifest found, End end) throws IOException {
        ArchiveState state = found.archiveState();
        if (state == null) {
            throw Fault.refusal(Fault.Kind.OTHER, "this log is no archive");
        }
        return found.with(state.attachedBy(token, state.logEpoch() + EPOCH_LEAD));
    }
}
