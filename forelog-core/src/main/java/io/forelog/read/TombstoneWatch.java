package io.forelog.read;

import io.forelog.fault.Fault;
import io.forelog.format.Manifest;
import io.forelog.format.Note;
import io.forelog.state.Notes;
import io.forelog.state.Snapshots;
import io.forelog.storage.SegmentId;
import io.forelog.storage.support.ValueNames;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Tells a reader when a compaction has expired a tombstone ahead of it. The reader may have delivered the value that the
 * tombstone deleted, and would keep that for ever. A reader without a cursor is no hold, so it gets an error.
 *
 * <p>The owner writes a note before each swap that drops tombstones. It has a token for that expiry, the token of the one
 * before, the highest sequence that has expired, and a segment that the swap removes, which shows whether it took place.
 */
public final class TombstoneWatch {
    private static final long NO_EXPIRY = 0;

    private record Expiry(long token, long highestSequence) {}

    private final Snapshots state;
    private final Notes notes;
    private long seenToken = NO_EXPIRY;

    /** Starts before the reader's first read. */
    public TombstoneWatch(ReadAccess access, Manifest manifest, long from) throws IOException {
        this.state = access.state();
        this.notes = new Notes(access.storage(), manifest.logId());
        check(manifest, from, false);
    }

    /** To be called before the swap that replaces the segment. */
    public static void expiring(ReadAccess access, long highestSequence, SegmentId replaced) throws IOException {
        Manifest manifest = access.state().known().manifest();
        Notes notes = new Notes(access.storage(), manifest.logId());
        Expiry last = load(notes, access.state());
        long highest = Math.max(
                highestSequence,
                Math.min(last.highestSequence, manifest.commits().horizon() - 1));
        long token = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        notes.put(
                ValueNames.TOMBSTONES,
                List.of(token, last.token, highest, replaced.epoch(), replaced.counter()),
                List.of());
    }

    private static Expiry load(Notes notes, Snapshots state) throws IOException {
        Note note = notes.load(ValueNames.TOMBSTONES, 5);
        if (note == null) {
            return new Expiry(NO_EXPIRY, -1);
        }
        List<Long> numbers = note.numbers();
        boolean pending =
                state.confirmed().manifest().segmentIds().contains(new SegmentId(numbers.get(3), numbers.get(4)));
        return new Expiry(numbers.get(pending ? 1 : 0), numbers.get(2));
    }

    /** To be called for each new manifest, with the next sequence that the reader wants. */
    void check(Manifest manifest, long wanted, boolean hasDelivered) throws IOException {
        if (manifest.commits().horizon() <= wanted) {
            return;
        }
        Expiry last = load(notes, state);
        if (hasDelivered && last.token != seenToken && last.highestSequence >= wanted) {
            throw Fault.refusal(
                    Fault.Kind.NO_SUCH_RECORD,
                    "a compaction has expired tombstones up to sequence " + last.highestSequence
                            + ", and the reader had come to " + wanted
                            + ". Keys that it has read may be deleted. Read again from the start, with a cursor to hold"
                            + " compaction back");
        }
        seenToken = last.token;
    }
}
