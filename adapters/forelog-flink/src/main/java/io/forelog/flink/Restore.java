package io.forelog.flink;

import io.forelog.Forelog;
import io.forelog.Options;
import io.forelog.storage.support.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import org.apache.flink.util.IOUtils;

/** Brings a subtask's logs to where its states say, and picks one to write. A rescale hands it none, one or several. */
final class Restore {
    private final String root;
    private final Options options;

    private interface Preparation {
        void of(Forelog log) throws IOException;
    }

    Restore(String root, Options options) {
        this.root = root;
        this.options = options;
    }

    SubtaskLogs run(int subtask, OptionalLong checkpoint, Collection<LogEnd> states) throws IOException {
        // Logs below another root are left as they are: naming a new one is how to go back to an old savepoint.
        List<LogEnd> own = states.stream()
                .filter(state -> state.isBelow(root))
                .map(state -> new LogEnd(root, state.name, state.id, state.sequence, state.truncations))
                .toList();
        if (own.isEmpty()) {
            // After a restore, the plain name may be in another subtask's state. A second try must find the same log.
            String name = "subtask-" + subtask + (checkpoint.isPresent() ? "-after-" + checkpoint.getAsLong() : "");
            return open(name, true, log -> start(log, checkpoint.isPresent()));
        }
        List<LogEnd> resting = own.subList(1, own.size());
        List<Forelog> owners = new ArrayList<>();
        try {
            for (LogEnd state : resting) {
                owners.add(open(state.name, false, log -> rollBack(log, state)).log());
            }
            LogEnd first = own.get(0);
            return open(first.name, false, log -> rollBack(log, first)).with(resting, owners);
        } catch (IOException | RuntimeException e) {
            IOUtils.closeAllQuietly(owners);
            throw e;
        }
    }

    private SubtaskLogs open(String name, boolean create, Preparation preparation) throws IOException {
        Forelog log = Forelog.open(
                Names.below(root, name),
                options.withCreateIfMissing(create).withTakeOver(true).withKeysRequired(true));
        try {
            preparation.of(log);
            return new SubtaskLogs(root, name, log, log.undatedStats().truncations(), List.of(), List.of());
        } catch (IOException | RuntimeException e) {
            try (log) {
                throw e;
            }
        }
    }

    /** The log may be left from an attempt that completed no checkpoint, or from an earlier run of the job. */
    private static void start(Forelog log, boolean restored) throws IOException {
        if (log.committedSequence().isEmpty() && log.nextSequence() > 0) {
            throw new IOException(log + ": this log was not written by the sink. Give the sink a root of its own");
        }
        long committed = log.committedSequence().orElse(0);
        if (restored && committed > 0) {
            throw overtaken(log, 0, committed);
        }
        log.truncateFrom(committed);
        log.commitBefore(committed); // From the start, so that neither retention nor compaction passes it.
    }

    private static void rollBack(Forelog log, LogEnd state) throws IOException {
        state.requireIn(log);
        long committed = log.committedSequence().orElse(0);
        if (committed > state.sequence) {
            throw overtaken(log, state.sequence, committed);
        }
        log.truncateFrom(state.sequence);
        log.commitBefore(state.sequence); // A checkpoint that is restored had completed.
    }

    private static IOException overtaken(Forelog log, long end, long committed) {
        return new IOException(log + ": the checkpoint ends this log before " + end + ", but all before " + committed
                + " are committed. Restore the latest checkpoint, or give the sink a new root");
    }
}
