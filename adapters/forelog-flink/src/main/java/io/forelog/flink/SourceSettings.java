package io.forelog.flink;

import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.storage.support.Names;
import java.io.IOException;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** What a source reads. The fields change only on a copy that no one has seen yet. */
final class SourceSettings implements Serializable, Cloneable {
    private static final long serialVersionUID = 1L;

    final String location;
    boolean root;
    boolean bounded;
    boolean startsAtEnd;
    boolean failsOnDataLoss = true;
    long pollMillis = 250;

    @Nullable
    Boolean committed;

    @Nullable
    String cursor;

    ForelogSink.OptionsFactory options = Options::defaults;

    SourceSettings(String location) {
        this.location = location;
    }

    SourceSettings copy() {
        try {
            return (SourceSettings) clone();
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    /** The one log of a source that has no root has an empty name. */
    String locationOf(String name) {
        return name.isEmpty() ? location : Names.below(location, name);
    }

    boolean readsCommitted(String name) {
        return committed == null ? !name.isEmpty() : committed;
    }

    /** Where a read of the log as it is now ends. */
    long endOf(String name, LogView log) throws IOException {
        return readsCommitted(name) ? log.committedSequence().orElse(0) : log.nextSequence();
    }

    /** Fails the job, or warns if that is allowed. */
    void lose(String name, String what) throws IOException {
        if (failsOnDataLoss) {
            throw new IOException(
                    locationOf(name) + ": " + what + ". To go on all the same, use withFailOnDataLoss(false)");
        }
        System.getLogger("io.forelog").log(System.Logger.Level.WARNING, locationOf(name) + ": " + what);
    }
}
