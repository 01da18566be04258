package io.forelog.archive;

import static java.util.Objects.requireNonNull;

import io.forelog.fault.Fault;
import io.forelog.format.ArchiveTerms;
import io.forelog.format.Link;
import io.forelog.format.Manifest;
import io.forelog.format.SegmentEntry;
import io.forelog.manifest.OwnerState;
import io.forelog.owner.Owner;
import io.forelog.write.RoomMaker;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Drops the local copy of shipped records, by whole segments and the oldest first. The manifest lets the local start rise no
 * higher than the archived sequence, whatever is asked of it. Thread-safe.
 */
final class Offloading implements RoomMaker {
    /** What this needs to know of shipping. */
    interface Status {
        /** Whether the archive can be taken to have what it has confirmed: it was tried, and has not refused the log. */
        boolean isTrusted();

        @Nullable
        Fault lastError();

        void hurry();
    }

    private final Owner local;
    private final OwnerState state;
    private final Status shipping;
    private final long roomBytes;

    /** The room is what a cap or a ring allows, or {@code Long.MAX_VALUE}. */
    Offloading(Owner local, long roomBytes, Status shipping) {
        this.local = local;
        this.state = local.state();
        this.roomBytes = roomBytes;
        this.shipping = shipping;
    }

    private long limit(Manifest manifest) {
        long chosen = requireNonNull(manifest.link()).terms().localBytes();
        if (chosen != ArchiveTerms.USUAL_LOCAL_BYTES) {
            return chosen;
        }
        return roomBytes == Long.MAX_VALUE ? roomBytes : roomBytes / 2;
    }

    /** Whether {@link #run} would change something. No I/O. */
    boolean isDue() {
        Manifest manifest = state.known().current();
        return isActiveTooLarge(manifest) || without(manifest, manifest.bytes() - limit(manifest)) != null;
    }

    /** Such a segment would keep the log above its limit until it rolls. */
    private boolean isActiveTooLarge(Manifest manifest) {
        SegmentEntry active = manifest.active();
        return active != null
                && active.bytes() > limit(manifest)
                && active.firstSequence() < requireNonNull(manifest.link()).archived();
    }

    /** Brings the local log down to its limit, as far as it is shipped. */
    void run() throws IOException {
        if (isActiveTooLarge(state.known().current())) {
            local.editor().sealActive();
        }
        local.editor().alone(() -> state.update(manifest -> without(manifest, manifest.bytes() - limit(manifest))));
    }

    /** Returns the manifest without the oldest shipped segments that have that many bytes, or null if none can go. */
    private static @Nullable Manifest without(Manifest manifest, long bytes) {
        Link link = requireNonNull(manifest.link());
        Link next = link;
        long left = bytes;
        for (SegmentEntry entry : manifest.segments()) {
            if (left <= 0 || manifest.isActive(entry.id()) || entry.nextSequence() > link.archived()) {
                break;
            }
            next = next.offloadedBefore(entry.nextSequence(), entry.highestTimestamp());
            left -= entry.bytes();
        }
        return next.equals(link) ? null : manifest.with(next);
    }

    /** It loses no record and never waits for the archive. Nothing else could help: what is not shipped stays even if it is trimmed. */
    @Override
    public @Nullable String makeRoom(Manifest refusedAt, long missingBytes, long neededBytes) throws IOException {
        local.writer().sync();
        shipping.hurry();
        local.editor().alone(() -> {
            if (shipping.isTrusted() && !hasShrunk(refusedAt)) {
                Manifest now = state.known().current();
                if (without(now, 1) == null && requireNonNull(now.link()).archived() == now.nextSequence()) {
                    local.editor().sealActive();
                }
                state.update(manifest -> without(manifest, Math.max(missingBytes, neededBytes)));
            }
        });
        if (hasShrunk(refusedAt)) {
            local.reclaimer().settle();
            return null;
        }
        return obstacle();
    }

    private boolean hasShrunk(Manifest before) {
        return state.known().manifest().hasShrunkSince(before);
    }

    private String obstacle() {
        Manifest now = state.known().current();
        Link link = requireNonNull(now.link());
        Fault error = shipping.lastError();
        if (error != null) {
            return link.describeHold() + ", which fails: " + error.getMessage();
        }
        return now.segments().isEmpty()
                ? "All its records are offloaded already"
                : link.describeHold() + ". Wait for that (withFullWait), or give the log more room";
    }
}
