package io.forelog.archive;

import static java.util.Objects.requireNonNull;

import io.forelog.format.Link;
import io.forelog.format.Manifest;
import io.forelog.format.PendingCut;
import io.forelog.format.Shipped;
import io.forelog.manifest.Freshness;
import io.forelog.manifest.Snapshot;
import io.forelog.owner.Owner;
import io.forelog.pool.IoTask;
import io.forelog.read.Stretch;
import java.io.IOException;
import java.time.Clock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Brings an attached archive up to one moment of the local log: first its cuts, then its records, then its picture.
 *
 * <p>All records are read from the snapshot of that moment. So whatever the log does meanwhile, the archive gets a past of it, and
 * never a record that came after a cut which it has not followed. Such a cut is pending, for the next round.
 */
final class Round {
    private final Owner local;
    private final Owner archive;
    private final Expiry expiry;
    private final Offloading offloading;
    private final Clock clock;
    private final IoTask requireWanted;

    /** The task throws once shipping is to stop. */
    Round(Owner local, Owner archive, Offloading offloading, Clock clock, IoTask requireWanted) {
        this.local = local;
        this.archive = archive;
        this.expiry = new Expiry(archive);
        this.offloading = offloading;
        this.clock = clock;
        this.requireWanted = requireWanted;
    }

    /**
     * Returns false if the log has changed so that it takes another round to reach that moment.
     *
     * @param moment is told of it before the archive changes
     */
    boolean run(Consumer<Manifest> moment) throws IOException {
        long millis = clock.millis();
        Picture picture = Picture.take(local.access());
        Snapshot snapshot = local.state().known();
        Manifest log = snapshot.current();
        moment.accept(log);
        followCut(requireNonNull(log.link()).pending());
        boolean whole = shipRecords(snapshot);
        boolean shown = whole && picture.truncations() == log.truncations().count();
        if (shown) {
            long now = clock.millis();
            expiry.update(manifest -> picture.shownIn(manifest, log, now), now);
        }
        // After the picture, so that whoever has waited for these records finds it too.
        report(whole ? millis : Long.MIN_VALUE);
        return shown;
    }

    private void followCut(@Nullable PendingCut cut) throws IOException {
        if (cut == null) {
            return;
        }
        archive.editor().follow(cut);
        local.state()
                .update(manifest -> manifest.with(
                        requireNonNull(manifest.link()).followedTo(cut.number(), manifest.truncations())));
    }

    /** Returns false if some records are no longer where the snapshot has them. */
    private boolean shipRecords(Snapshot snapshot) throws IOException {
        RecordShipping shipping = new RecordShipping(archive, clock, requireWanted);
        long end = snapshot.nextSequence();
        for (long from = archive.writer().sync(); from < end; ) {
            requireWanted.run();
            local.access().connection().packers().requireKeys(snapshot.manifest());
            Stretch stretch = Stretch.in(local.access(), snapshot, from, end);
            try {
                from = shipping.step(stretch);
            } catch (IOException e) {
                archive.writer().sync();
                if (stretch.entry() != null && stretch.isOutdated()) {
                    return false;
                }
                report(Long.MIN_VALUE);
                throw e;
            }
            if (from < end) {
                report(Long.MIN_VALUE);
            }
        }
        archive.writer().sync();
        return true;
    }

    /** Tells the local log what the archive durably holds, which is all that it held at that time, and offloads. */
    private void report(long millis) throws IOException {
        Manifest held = archive.state().known().current();
        local.state().update(manifest -> {
            Link link = requireNonNull(manifest.link());
            long before = link.shipped().millis();
            long when = held.nextSequence() > link.archived() ? Math.max(before, millis) : before;
            Link next = link.with(Shipped.of(held, held.nextSequence(), when));
            return next.equals(link) ? null : manifest.with(next);
        });
        if (offloading.isDue()) {
            // The last look may be long ago, and an archive that was emptied since has not said so.
            archive.state().fresh(Freshness.COMMITS);
            archive.access().life().requireNotFailed();
            offloading.run();
        }
    }
}
