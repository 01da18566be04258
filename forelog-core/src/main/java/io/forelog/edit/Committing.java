package io.forelog.edit;

import io.forelog.fault.Fault;
import io.forelog.format.Commits;
import io.forelog.format.Manifest;
import io.forelog.manifest.SnapshotSource;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Raises the committed position, for the owner or a view. A truncation races it on the one manifest swap. */
public final class Committing {
    private Committing() {}

    public static void commitBefore(SnapshotSource state, long sequence) throws IOException {
        state.changeCommits(manifest -> {
            if (sequence > manifest.nextSequence()) {
                throw Fault.outOfRange("commit before", sequence, manifest.firstSequence(), manifest.nextSequence());
            }
            return sequence <= manifest.commits().committed()
                    ? null
                    : manifest.commits().committedBefore(sequence);
        });
    }

    public static void commitCheckpoint(SnapshotSource state, long id) throws IOException {
        state.changeCommits(manifest ->
                manifest.commits().hasCommitted(id) ? null : manifest.commits().committedTo(require(manifest, id)));
    }

    static Commits.Checkpoint require(Manifest manifest, long id) throws Fault {
        Commits.Checkpoint checkpoint = manifest.commits().checkpoint(id);
        if (checkpoint == null) {
            String why = manifest.commits().hasCommitted(id) ? ": a later one is committed" : "";
            throw Fault.refusal(Fault.Kind.OTHER, "there is no checkpoint " + id + why);
        }
        return checkpoint;
    }

    /** Returns the commits with that checkpoint, or null if they have it already. */
    static @Nullable Commits withCheckpoint(Commits commits, long id, long sequence) throws Fault {
        List<Commits.Checkpoint> all = commits.checkpoints();
        Commits.Checkpoint last = all.isEmpty() ? null : all.get(all.size() - 1);
        if (last != null && last.id() == id && last.sequence() == sequence) {
            return null;
        }
        if (last != null && last.id() >= id) {
            throw Fault.refusal(
                    Fault.Kind.OTHER,
                    "cannot take checkpoint " + id + ": ids must rise, and checkpoint " + last.id() + " exists."
                            + " Roll back to an earlier one first");
        }
        if (all.size() == Commits.MOST_CHECKPOINTS) {
            throw Fault.refusal(
                    Fault.Kind.OTHER, "the log has " + all.size() + " checkpoints, which is the limit. Commit one");
        }
        return commits.with(new Commits.Checkpoint(id, sequence, false));
    }
}
