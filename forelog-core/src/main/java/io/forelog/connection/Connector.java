package io.forelog.connection;

import java.io.IOException;

/** Reaches a log's archive, with the same options as the log. */
public interface Connector {
    /**
     * Returns a connection that the caller must close.
     *
     * @throws IllegalArgumentException if the location is malformed, or its storage is not on the class path
     */
    Connection connect(String location) throws IOException;
}
