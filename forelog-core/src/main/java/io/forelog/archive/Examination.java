package io.forelog.archive;

import static java.util.Objects.requireNonNull;

import io.forelog.connection.Connection;
import io.forelog.fault.Fault;
import io.forelog.format.Link;
import io.forelog.format.Manifest;
import io.forelog.format.Place;
import io.forelog.manifest.Exclusion;
import io.forelog.manifest.Freshness;
import io.forelog.manifest.Snapshot;
import io.forelog.offline.DamageSurvey;
import io.forelog.offline.OtherTier;
import io.forelog.offline.Repair;
import io.forelog.read.ReadAccess;
import io.forelog.read.Stretch;
import io.forelog.read.ViewState;
import io.forelog.storage.Storage;
import io.forelog.watch.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A check of a log, of its archive if it has one, and of whether the two fit; and the repair of both. */
public final class Examination implements Closeable {
    private static final int MOST_LOOKS = 8;

    /** What a repair may give up. Each kind first takes from one tier what the other has lost. */
    public enum Remedy {
        HEAL,
        SALVAGE,
        TRUNCATE
    }

    private final Connection connection;
    private final DamageSurvey local;
    private final List<String> warnings = new ArrayList<>();
    private @Nullable Connection archiveConnection;
    private @Nullable DamageSurvey archive;

    /** What is wrong with the archive as a whole, which no repair of records changes. */
    private @Nullable Fault misfit;

    private Examination(Connection connection, DamageSurvey local) {
        this.connection = connection;
        this.local = local;
        warnings.addAll(local.warnings());
    }

    /** The log may have a live owner. The listener hears of each damage as it is found. */
    public static Examination of(Connection connection, Progress progress, Consumer<Fault> listener)
            throws IOException {
        Examination both = new Examination(connection, DamageSurvey.of(connection, progress, listener));
        Link link = both.local.manifest().link();
        if (link != null) {
            try {
                both.examineArchive(link, progress, listener);
            } catch (IOException | RuntimeException e) {
                try (both) {
                    throw Fault.inArchive(link.location(), e)
                            .explained(
                                    true,
                                    (both.local.damageCount() == 0
                                                    ? "The local log is intact"
                                                    : "The local log is damaged")
                                            + ". " + OtherTier.WAYS_OUT);
                }
            }
        }
        return both;
    }

    private void examineArchive(Link link, Progress progress, Consumer<Fault> listener) throws IOException {
        Connection other = connection.archives().connect(link.location());
        archiveConnection = other;
        ReadAccess log = new ReadAccess(connection, new ViewState(connection), 0);
        long sameBefore;
        try {
            sameBefore = compare(log, other);
        } catch (Refusal e) {
            misfit = e.fault();
            listener.accept(Fault.refusal(Fault.Kind.DAMAGED, String.valueOf(e.getMessage())));
            return;
        }
        if (sameBefore < 0) {
            warnings.add("Nothing has been shipped to the archive " + link.location() + " yet");
            return;
        }
        OtherTier fromLog = sequence -> {
            Snapshot now = log.state().fresh(Freshness.RECORDS);
            long end = Math.min(sameBefore, now.nextSequence());
            return sequence >= now.manifest().localStart() && sequence < end
                    ? Stretch.in(log, now, sequence, end)
                    : null;
        };
        long before = local.manifest().bytes();
        archive = DamageSurvey.of(
                other,
                fromLog,
                (done, total) -> progress.advanced(before + done, before + total),
                damage -> listener.accept(Fault.inArchive(link.location(), damage)));
        archive.warnings().forEach(warning -> warnings.add("In the archive: " + warning));
    }

    /**
     * Returns the sequence before which both have the same records, or -1 if there is no archive yet. A live owner moves both on, so the
     * archive must lie between the log before it was read and the log after.
     */
    private static long compare(ReadAccess log, Connection other) throws IOException {
        for (int look = 1; ; look++) {
            Manifest before = log.state().fresh(Freshness.SHAPE).manifest();
            Manifest archive = current(other);
            Manifest after = log.state().fresh(Freshness.RECORDS).current();
            Link link = after.link();
            if (link == null || before.link() == null) {
                throw Detaching.noArchive();
            }
            try {
                if (!AttachDecision.requireOwn(after, archive)) {
                    return -1;
                }
                long end = requireNonNull(archive).nextSequence();
                Place saved = link.attachment().place();
                AttachDecision.requireNotPast(link, saved == null ? Place.of(after) : saved, archive, end);
                AttachDecision.requireNotBehind(before, archive, end);
                long cut =
                        after.truncations().lowestCutSince(archive.truncations().count());
                return link.awaitsReset() ? 0 : Math.min(end, Math.max(link.archived(), cut));
            } catch (Refusal e) {
                if (look == MOST_LOOKS
                        || (link.equals(before.link()) && after.truncations().equals(before.truncations()))) {
                    throw e;
                }
            }
        }
    }

    private static @Nullable Manifest current(Connection archive) throws IOException {
        try {
            return new ViewState(archive).fresh(Freshness.RECORDS).current();
        } catch (IOException e) {
            if (Fault.of(e).kind() == Fault.Kind.DAMAGED) {
                throw new Refusal(
                        "the manifest of the archive " + archive.life().location() + " is lost: "
                                + Fault.of(e).getMessage()
                                + ". A salvage of that location makes a plain log of its records. This log then needs"
                                + " `forelog archive --detach --force`",
                        false);
            }
            if (Fault.of(e).kind() == Fault.Kind.NO_SUCH_LOG) {
                return null;
            }
            throw e;
        }
    }

    /** The log must have been locked before it was examined. The two storages must be empty, and get what is removed. */
    public void repair(Remedy remedy, boolean takeOver, Storage saved, Storage savedOfArchive, Progress progress)
            throws IOException {
        boolean salvage = remedy != Remedy.TRUNCATE;
        if (remedy == Remedy.HEAL && !isHealable()) {
            throw Fault.refusal(
                    Fault.Kind.DAMAGED, "some of what is damaged is in no other tier, so it cannot be healed");
        }
        Repair.requirePossible(local, salvage);
        // The archive may come back, and would then lose its sound copy to the cut, or have records where the log has a
        // gap.
        if (misfit != null
                && local.firstLost() < requireNonNull(local.manifest().link()).archived()) {
            throw misfit.explained(
                    true, "Do that before a repair, since the damaged records were shipped. Nothing was changed");
        }
        if (archive != null) {
            // First, while the log still has what a truncation would remove.
            Exclusion.of(connection.storage()).requireFree(local.manifest(), takeOver || archive.damageCount() == 0);
            if (archive.lostSequences() > 0) {
                Repair.markLoss(connection);
            }
            repairArchive(requireNonNull(archiveConnection), archive, salvage, savedOfArchive, progress);
        }
        Repair.repair(connection, local, salvage, takeOver, saved, progress);
        if (misfit != null) {
            throw local.damageCount() == 0 ? misfit : misfit.explained(false, "The local log is repaired");
        }
    }

    private static void repairArchive(
            Connection other, DamageSurvey survey, boolean salvage, Storage saved, Progress progress)
            throws IOException {
        try {
            if (survey.damageCount() > 0) {
                other.storage().lock();
            }
            Repair.repair(other, survey, salvage, true, saved, progress); // Its owner was the log's.
        } catch (IOException e) {
            throw Fault.inArchive(other.life().location(), e);
        }
    }

    public DamageSurvey local() {
        return local;
    }

    public long damageCount() {
        return local.damageCount() + (archive == null ? 0 : archive.damageCount()) + (misfit == null ? 0 : 1);
    }

    /** Whether a repair would lose nothing. */
    public boolean isHealable() {
        return misfit == null && local.losesNothing() && (archive == null || archive.losesNothing());
    }

    public boolean canTruncate() {
        return local.hasManifest()
                && (archive == null || archive.lostSequences() == 0)
                && (local.manifest().archiveState() == null || local.lostSequences() == 0);
    }

    public long lostSequences() {
        return local.lostSequences() + (archive == null ? 0 : archive.lostSequences());
    }

    public long bytes() {
        return local.manifest().bytes()
                + (archive == null ? 0 : archive.manifest().bytes());
    }

    public List<String> warnings() {
        return List.copyOf(warnings);
    }

    /** What was found stays known. */
    @Override
    public void close() throws IOException {
        if (archiveConnection != null) {
            archiveConnection.close();
        }
    }
}
