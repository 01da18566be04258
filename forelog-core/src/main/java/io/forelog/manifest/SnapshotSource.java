package io.forelog.manifest;

import io.forelog.fault.Fault;
import io.forelog.format.Commits;
import io.forelog.format.Manifest;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Where readers learn what a log holds: from the owner's memory, or for a view from storage. Thread-safe. */
public interface SnapshotSource {
    /** A change of the commits. It may run more than once, and refuses by throwing. */
    interface CommitChange {
        /** Returns the next commits, or null to leave the manifest alone. The manifest reaches to the durable end. */
        @Nullable
        Commits apply(Manifest current) throws Fault;
    }

    /** Changes the commits durably. */
    void changeCommits(CommitChange change) throws IOException;

    /** Rewrites the manifest as it is, so that a removal that has not seen a new hold must look again. */
    void announceHold() throws IOException;

    /** What was known last. No I/O. */
    Snapshot known();

    /** Finds out what is needed, in storage if it must. */
    Snapshot fresh(Freshness needed) throws IOException;

    /**
     * Waits until the log may differ from the snapshot, or the thread is unparked.
     *
     * @param waitedNanos how long the caller has waited in vain so far
     */
    void awaitChange(Snapshot seen, long mostNanos, long waitedNanos) throws IOException, InterruptedException;
}
