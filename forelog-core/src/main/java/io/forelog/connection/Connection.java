package io.forelog.connection;

import io.forelog.pool.Workers;
import io.forelog.storage.Storage;
import java.io.Closeable;
import java.io.IOException;

/** What every open log has, owner or view: its storage, its threads, its life cycle, its codecs and keys, and the way to an archive. */
public record Connection(Storage storage, Workers workers, LifeCycle life, Packers packers, Connector archives)
        implements Closeable {
    public Connection with(Storage other) {
        return new Connection(other, workers, life, packers, archives);
    }

    public Connection with(Packers others) {
        return new Connection(storage, workers, life, others, archives);
    }

    @Override
    public void close() throws IOException {
        try (workers) {
            releaseStorage();
        }
    }

    /** Ends the use of the log, but leaves its threads to finish. */
    public void releaseStorage() throws IOException {
        life.advance(LifeCycle.State.CLOSED);
        storage.close();
    }
}
