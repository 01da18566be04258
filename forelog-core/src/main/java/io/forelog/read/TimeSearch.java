package io.forelog.read;

import io.forelog.fault.Fault;
import io.forelog.format.SegmentEntry;
import io.forelog.manifest.Freshness;
import io.forelog.manifest.Snapshot;
import io.forelog.storage.support.Attempts;
import java.io.IOException;

/**
 * Finds a record by time. The manifest has each segment's highest timestamp, and the index the highest before each span.
 * Both only rise, so the search is right however timestamps jump about.
 */
public final class TimeSearch {
    /** A record; or the end of the log, with the lowest timestamp there is. */
    public record Found(long sequence, long timestamp) {}

    private TimeSearch() {}

    public static Found firstAtOrAfter(ReadAccess access, long timestamp) throws IOException {
        for (Attempts attempts = new Attempts("search the log"); ; attempts.lost()) {
            try {
                return search(access, access.state().fresh(Freshness.RECORDS), timestamp);
            } catch (Fault e) {
                if (e.kind() != Fault.Kind.NO_SUCH_RECORD) {
                    throw e;
                }
            }
        }
    }

    private static Found search(ReadAccess access, Snapshot snapshot, long timestamp) throws IOException {
        for (SegmentEntry entry : snapshot.current().segments()) {
            if (entry.highestTimestamp() < timestamp) {
                continue;
            }
            long span =
                    access.indexes().spanReaching(snapshot, entry, timestamp).sequence();
            long from = Math.max(snapshot.firstSequence(), Math.max(entry.firstSequence(), span));
            // The highest timestamp may be that of a removed record, so the search can go on past this segment.
            try (ForwardReader records = new ForwardReader(access, from, Math.max(from, entry.nextSequence()))) {
                while (records.next()) {
                    if (records.record().timestamp() >= timestamp) {
                        return new Found(
                                records.record().sequence(), records.record().timestamp());
                    }
                }
            }
        }
        return new Found(snapshot.requireKnownEnd().nextSequence(), Long.MIN_VALUE);
    }
}
