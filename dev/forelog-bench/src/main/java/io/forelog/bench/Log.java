package io.forelog.bench;

import java.io.Closeable;

/** The work that every contender does. */
interface Log extends Closeable {
    int SEGMENT_BYTES = 64 << 20;

    /** Peers that are quicker with batches get them this large in bulk. */
    int BATCH_BYTES = 512 << 10;

    /** Returns when the record is durable. Any thread. */
    default void append(byte[] value) throws Exception {
        write(value);
        sync();
    }

    /** From one thread. */
    void write(byte[] value) throws Exception;

    void sync() throws Exception;

    /** Drops what was written before the last call of this, if the log can. */
    default void trim() throws Exception {}

    /** Reads all records, and returns the sum of their lengths and first bytes. */
    long replay() throws Exception;
}
