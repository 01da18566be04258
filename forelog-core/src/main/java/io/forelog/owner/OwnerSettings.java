package io.forelog.owner;

import io.forelog.cleanup.Compaction;
import io.forelog.cleanup.Retention;
import io.forelog.write.WriteSettings;

/** The options that an owner needs. */
public record OwnerSettings(
        WriteSettings write,
        boolean createIfMissing,
        boolean takeOver,
        boolean keysRequired,
        String name,
        String expectedName,
        long readAheadBytes,
        Retention.Limits retention,
        Compaction.Settings compaction) {

    public OwnerSettings creating(boolean create, String expected) {
        return new OwnerSettings(
                write, create, takeOver, keysRequired, name, expected, readAheadBytes, retention, compaction);
    }
}
