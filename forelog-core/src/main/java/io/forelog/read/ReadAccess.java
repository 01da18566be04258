package io.forelog.read;

import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.manifest.SnapshotSource;
import io.forelog.storage.Storage;

/** All that reading a log needs. */
public record ReadAccess(
        Connection connection, SnapshotSource state, long readAheadBytes, IndexCache indexes, ArchiveAccess archive) {
    public ReadAccess(Connection connection, SnapshotSource state, long readAheadBytes) {
        this(
                connection,
                state,
                readAheadBytes,
                new IndexCache(connection.storage()),
                new ArchiveAccess(connection, readAheadBytes));
    }

    public Storage storage() {
        return connection.storage();
    }

    public LifeCycle life() {
        return connection.life();
    }
}
