package io.forelog.bench;

import java.io.Closeable;

/** The part of a {@link Log} that adds records. */
interface Writing extends Closeable {
    /** Returns when the record is durable. Any thread. */
    default void append(byte[] value) throws Exception {
        write(value);
        sync();
    }

    /** From one thread. */
    void write(byte[] value) throws Exception;

    void sync() throws Exception;
}
