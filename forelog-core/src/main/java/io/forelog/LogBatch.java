package io.forelog;

import io.forelog.format.RecordList;
import io.forelog.write.LogWriter;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Records that are appended together: they get consecutive sequences, and all survive a crash or none does.
 *
 * <p>A batch copies what is added to it. It can be cleared and filled again as soon as an append method has returned.
 * It is not thread-safe.
 */
public final class LogBatch {
    private final RecordList records = new RecordList();
    private long expectedFirst = LogWriter.ANY_SEQUENCE;

    /** Creates an empty batch. */
    public LogBatch() {}

    /**
     * Adds a record without a key, whose timestamp will be the time of the append.
     *
     * @param value the value, or null for a tombstone
     * @return this batch
     */
    public LogBatch add(byte @Nullable [] value) {
        return add(null, value);
    }

    /**
     * Adds a record whose timestamp will be the time of the append.
     *
     * @param key the key, or null for none
     * @param value the value, or null for a tombstone
     * @return this batch
     */
    public LogBatch add(byte @Nullable [] key, byte @Nullable [] value) {
        records.add(key, value, false, 0);
        return this;
    }

    /**
     * Adds a record.
     *
     * @param key the key, or null for none
     * @param value the value, or null for a tombstone
     * @param timestamp milliseconds since 1970; timestamps need not rise
     * @return this batch
     * @throws IllegalArgumentException if the batch would pass 1 GiB or 8,388,608 records
     */
    public LogBatch add(byte @Nullable [] key, byte @Nullable [] value, long timestamp) {
        records.add(key, value, true, timestamp);
        return this;
    }

    /**
     * Adds a record without a key from a buffer. The parameter is no {@code ByteBuffer}, since {@code add(null)} would then not compile.
     *
     * @param buffer a {@link ByteBuffer}, whose remaining bytes are the value. Its position does not move. Null is a tombstone
     * @return this batch
     * @throws IllegalArgumentException if it is anything else
     */
    public LogBatch add(@Nullable Object buffer) {
        if (buffer != null && !(buffer instanceof ByteBuffer)) {
            throw new IllegalArgumentException("a value must be a byte[] or a ByteBuffer, not a "
                    + buffer.getClass().getName());
        }
        return add(null, (ByteBuffer) buffer);
    }

    /**
     * Adds a record from the remaining bytes of buffers, whose positions do not move.
     *
     * @param key the key, or null for none
     * @param value the value, or null for a tombstone
     * @param timestamp one, in milliseconds since 1970; or none, for the time of the append
     * @return this batch
     */
    public LogBatch add(@Nullable ByteBuffer key, @Nullable ByteBuffer value, long... timestamp) {
        if (timestamp.length > 1) {
            throw new IllegalArgumentException("a record has one timestamp, not " + timestamp.length);
        }
        records.addBuffers(key, value, timestamp.length == 1, timestamp.length == 1 ? timestamp[0] : 0);
        return this;
    }

    /**
     * Makes the append fail with {@link UnexpectedSequenceException}, and change nothing, unless the batch's first
     * record gets this sequence.
     *
     * @param sequence the sequence that must be the next one
     * @return this batch
     */
    public LogBatch expectFirst(long sequence) {
        expectedFirst = Errors.requireSequence(sequence);
        return this;
    }

    /** {@return the number of records} */
    public int size() {
        return records.size();
    }

    /**
     * Removes the records and the expectation, and keeps the memory.
     *
     * @return this batch
     */
    public LogBatch clear() {
        records.clear();
        expectedFirst = LogWriter.ANY_SEQUENCE;
        return this;
    }

    RecordList records() {
        return records;
    }

    long expectedFirst() {
        return expectedFirst;
    }
}
