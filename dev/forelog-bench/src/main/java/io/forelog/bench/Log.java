package io.forelog.bench;

/** The work that every contender does. */
interface Log extends Writing {
    int SEGMENT_BYTES = 64 << 20;

    /** Peers that are quicker with batches get them this large in bulk. */
    int BATCH_BYTES = 512 << 10;

    /** Drops what was written before the last call of this, if the log can. */
    default void trim() throws Exception {}

    /** Reads all records, and returns the sum of their lengths and first bytes. */
    long replay() throws Exception;
}
