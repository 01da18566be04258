package io.forelog.flink;

import io.forelog.Forelog;
import java.io.IOException;
import java.util.List;

/**
 * The logs that one subtask answers for.
 *
 * @param resting those that a rescale has left without a writer. They stay in the state, for a later one to hand out
 */
record SubtaskLogs(String root, String name, Forelog log, long truncations, List<LogEnd> resting) {
    LogEnd sync() throws IOException {
        return new LogEnd(root, name, log.id(), log.sync(), truncations);
    }
}
