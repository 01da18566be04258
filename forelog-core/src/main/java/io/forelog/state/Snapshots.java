package io.forelog.state;

import io.forelog.fault.Fault;
import io.forelog.format.Commits;
import io.forelog.format.Manifest;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Where readers learn what a log holds: from the owner's memory, or for a view from storage. Thread-safe. */
public interface Snapshots {
    /** A change of the commits. It may run more than once, and refuses by throwing. */
    interface CommitChange {
        /** Returns the next commits, or null to leave the manifest alone. The manifest reaches to the durable end. */
        @Nullable
        Commits apply(Manifest current) throws Fault;
    }

    /** Changes the commits durably. */
    void changeCommits(CommitChange change) throws IOException;

    /** Like {@link #confirmed}, and it has every commit that returned before this call, in any process. */
    Snapshot reloaded() throws IOException;

    /** Like {@link #confirmed}, for a reader who has met trouble: an owner that has been replaced is told so. */
    default Snapshot rechecked() throws IOException {
        return confirmed();
    }

    /** What was known last. No I/O. */
    Snapshot known();

    /** A snapshot that reflects every trim and truncation that returned before this call. */
    Snapshot confirmed() throws IOException;

    /** Like {@link #confirmed}, and it holds every record that was acknowledged before this call. */
    Snapshot latest() throws IOException;

    /**
     * Waits until the log may differ from the snapshot, or the thread is unparked.
     *
     * @param waitedNanos how long the caller has waited in vain so far
     */
    void awaitChange(Snapshot seen, long mostNanos, long waitedNanos) throws IOException, InterruptedException;
}
