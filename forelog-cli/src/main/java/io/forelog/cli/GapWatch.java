package io.forelog.cli;

import io.forelog.LogException;
import io.forelog.LogStats;
import io.forelog.LogView;

/** Warns a reader of sequences that a repair has left without records. Those that a compaction removed are no news. */
final class GapWatch {
    private final LogView log;
    private final Streams streams;
    private long horizon;
    private long expected;

    GapWatch(LogView log, LogStats stats, long from, Streams streams) {
        this.log = log;
        this.streams = streams;
        this.horizon = stats.compactionHorizon();
        this.expected = from;
    }

    void delivered(long sequence) throws LogException {
        reached(sequence);
        expected = sequence + 1;
    }

    /** Says that the reader has delivered all there is before the sequence. */
    void reached(long sequence) throws LogException {
        if (Math.max(expected, horizon) < sequence) {
            horizon = log.stats().compactionHorizon();
        }
        long from = Math.max(expected, horizon);
        if (from < sequence) {
            streams.say(
                    "warning: " + log + ": stepping over " + BaseCommand.range(from, sequence) + ", lost in a repair.");
        }
        expected = Math.max(expected, sequence);
    }
}
