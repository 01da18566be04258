package io.forelog.spark;

import io.forelog.LogStats;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/** What a task has written: its log, as the task left it. It is no record, since Spark may pass it through Kryo. */
final class PartEnd implements WriterCommitMessage {
    private static final long serialVersionUID = 1L;

    /** For a task without rows. */
    static final PartEnd NOTHING = new PartEnd("", "", 0, 0, 0);

    final String name;
    final String logId;
    final long epoch;
    final long truncations;
    final long sequence;

    PartEnd(String name, String logId, long epoch, long truncations, long sequence) {
        this.name = name;
        this.logId = logId;
        this.epoch = epoch;
        this.truncations = truncations;
        this.sequence = sequence;
    }

    /** Whether the log still has the records that the task wrote. */
    boolean isIn(LogStats stats) {
        return stats.nextSequence() >= sequence
                && stats.lowestCutSince(truncations).orElse(sequence) >= sequence;
    }
}
