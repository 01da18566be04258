package io.forelog.flink;

import io.forelog.LogView;
import io.forelog.storage.support.Names;
import java.io.IOException;
import java.util.UUID;

/** The end of one log at a checkpoint: the sink's state, and what it commits. It is public for Flink alone. */
public final class LogEnd {
    final String root;
    final String name;
    final UUID id;
    final long sequence;
    /** The log's count of them at the time. */
    final long truncations;

    LogEnd(String root, String name, UUID id, long sequence, long truncations) {
        this.truncations = truncations;
        this.root = root;
        this.name = name;
        this.id = id;
        this.sequence = sequence;
    }

    String location() {
        return Names.below(root, name);
    }

    boolean isBelow(String otherRoot) {
        return Names.withoutSettings(root).equals(Names.withoutSettings(otherRoot));
    }

    /** Whether the records up to this end are still those that the checkpoint was taken of. */
    boolean isIn(LogView log) throws IOException {
        return log.id().equals(id)
                && log.undatedStats().lowestCutSince(truncations).orElse(sequence) >= sequence;
    }

    void requireIn(LogView log) throws IOException {
        if (!isIn(log)) {
            throw new IOException(log
                    + (log.id().equals(id)
                            ? ": records of this checkpoint were removed when an earlier one was restored. Restore the latest checkpoint, or give the sink a new root"
                            : ": this is not the log that the checkpoint was taken of. It was deleted or replaced"));
        }
    }

    @Override
    public String toString() {
        return location() + " before " + sequence;
    }
}
