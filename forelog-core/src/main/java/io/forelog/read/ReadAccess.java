package io.forelog.read;

import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.manifest.SnapshotSource;
import io.forelog.storage.Storage;

/**
 * All that reading a log needs.
 *
 * @param cursorLimitBytes a cursor that lags by more is no hold
 */
public record ReadAccess(
        Connection connection,
        SnapshotSource state,
        long readAheadBytes,
        IndexCache indexes,
        ArchiveAccess archive,
        long cursorLimitBytes) {
    public ReadAccess(Connection connection, SnapshotSource state, long readAheadBytes) {
        this(
                connection,
                state,
                readAheadBytes,
                new IndexCache(connection.storage()),
                new ArchiveAccess(connection, readAheadBytes),
                Long.MAX_VALUE);
    }

    public ReadAccess withCursorLimit(long bytes) {
        return new ReadAccess(connection, state, readAheadBytes, indexes, archive, bytes);
    }

    public Storage storage() {
        return connection.storage();
    }

    public LifeCycle life() {
        return connection.life();
    }
}
