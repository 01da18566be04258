package io.forelog.holds;

import io.forelog.format.Commits;
import io.forelog.format.Manifest;
import io.forelog.format.SavedCursor;
import io.forelog.read.ReadAccess;
import io.forelog.state.Notes;
import io.forelog.state.Snapshots;
import io.forelog.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The one answer to "what may be removed?". Whatever removes records unasked has its swap of the manifest depend on
 * {@link #allow}.
 *
 * <p>Commits and checkpoints are in the manifest, so the swap itself fails if they have changed. Cursors and copies are
 * values of their own. Whoever adds or lowers one of those then {@link #announce}s it by rewriting the manifest. So a
 * removal that has not seen the hold either comes before that, and its maker sees what is left; or its swap fails, and
 * it asks again.
 */
public final class Holds {
    private final Storage storage;
    private final Cursors cursors;

    public Holds(ReadAccess access) {
        this.storage = access.storage();
        this.cursors = new Cursors(access);
    }

    static void announce(Snapshots state) throws IOException {
        state.changeCommits(Manifest::commits);
    }

    /** Whether nothing holds a record before the sequence. */
    public boolean allow(Manifest manifest, long sequence) throws IOException {
        return lowestHeld(manifest) >= sequence;
    }

    /** The lowest sequence that is held, or {@code Long.MAX_VALUE}. For the owner, who also clears lapsed holds away. */
    public long lowestHeld(Manifest manifest) throws IOException {
        Hold lowest = lowest(manifest);
        return lowest == null ? Long.MAX_VALUE : lowest.sequence();
    }

    /** A damaged cursor is an error, since it could hold anything. */
    public @Nullable Hold lowest(Manifest manifest) throws IOException {
        List<String> names = storage.names();
        CopyHold.removeLapsed(new Notes(storage, manifest.logId()), names);
        List<Hold> all = all(manifest, names, cursors.among(names));
        return all.isEmpty() ? null : all.get(0);
    }

    /** All holds, the lowest first, given the names of the values and the cursors among them. */
    public List<Hold> all(Manifest manifest, List<String> names, Map<String, SavedCursor> saved) throws IOException {
        List<Hold> holds = new ArrayList<>();
        Commits commits = manifest.commits();
        if (commits.committed() != Commits.NONE) {
            holds.add(new Hold("committed position", commits.committed(), "commit a later one"));
        }
        for (Commits.Checkpoint checkpoint : commits.checkpoints()) {
            if (!checkpoint.committed()) {
                holds.add(new Hold("checkpoint " + checkpoint.id(), checkpoint.sequence(), "commit a later one"));
            }
        }
        saved.forEach((name, cursor) ->
                holds.add(new Hold("cursor " + name, cursor.position(manifest), "let its reader go on, or delete it")));
        holds.addAll(CopyHold.among(new Notes(storage, manifest.logId()), names));
        holds.sort(Comparator.comparingLong(Hold::sequence));
        return holds;
    }
}
