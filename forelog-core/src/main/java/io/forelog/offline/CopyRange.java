package io.forelog.offline;

import io.forelog.fault.Fault;
import io.forelog.manifest.Snapshot;
import io.forelog.read.ReadAccess;
import io.forelog.read.Stretch;
import io.forelog.read.TimeSearch;
import java.io.IOException;

/**
 * The part of a log that a copy is to have.
 *
 * @param from the first sequence, or {@link #START}
 * @param to the copy ends at this sequence, or before
 * @param untilMillis it also ends at the first record with this timestamp or a later one, or before; unless this is {@code Long.MAX_VALUE}
 */
public record CopyRange(long from, long to, long untilMillis) {
    public static final long START = -1;
    public static final CopyRange ALL = new CopyRange(START, Long.MAX_VALUE, Long.MAX_VALUE);

    long startIn(Snapshot log) throws Fault {
        if (from != START && (from < log.firstSequence() || from > log.nextSequence())) {
            throw Fault.outOfRange("copy from", from, log.firstSequence(), log.nextSequence());
        }
        return Math.max(from, log.firstSequence());
    }

    /** Rounded down to where a batch is known to end. A frame does not say where those within it do. */
    long endIn(ReadAccess access, Snapshot log) throws IOException {
        long start = startIn(log);
        if (to < start) {
            throw Fault.outOfRange("copy up to", to, start, log.nextSequence());
        }
        long end = Math.min(to, log.nextSequence());
        if (untilMillis != Long.MAX_VALUE) {
            end = Math.min(
                    end, TimeSearch.firstAtOrAfter(access, untilMillis, start).sequence());
        }
        return end == start || end == log.nextSequence()
                ? end
                : lastBatchEnd(Stretch.at(access, log, end - 1), start, end);
    }

    private static long lastBatchEnd(Stretch last, long start, long end) throws IOException {
        if (last.entry() == null || last.entry().nextSequence() == end) {
            return end;
        }
        long from = Math.max(start, last.entry().firstSequence());
        long[] known = {from};
        last.startingAt(from).endingBy(end).walk((frame, plainBytes, records) -> {
            long next = frame.firstSequence();
            while (records.next()) {
                next = records.sequence() + 1;
            }
            if (!frame.batchContinues() && next <= end) {
                known[0] = Math.max(known[0], next);
            }
            return true;
        });
        return known[0];
    }
}
