package io.forelog.flink;

import io.forelog.Forelog;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.flink.util.IOUtils;

/**
 * The logs that one subtask answers for.
 *
 * @param resting those that a rescale has left without a writer. They stay in the state, for a later one to hand out
 * @param restingOwners their owners, which are open so that retention goes on
 */
record SubtaskLogs(
        String root, String name, Forelog log, long truncations, List<LogEnd> resting, List<Forelog> restingOwners)
        implements Closeable {
    SubtaskLogs with(List<LogEnd> others, List<Forelog> owners) {
        return new SubtaskLogs(root, name, log, truncations, others, owners);
    }

    @Override
    public void close() throws IOException {
        try (log) {
            IOUtils.closeAllQuietly(restingOwners); // They have nothing to flush.
        }
    }

    LogEnd sync() throws IOException {
        return new LogEnd(root, name, log.id(), log.sync(), truncations);
    }
}
