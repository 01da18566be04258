package io.forelog;

import java.nio.ByteBuffer;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A plain log, or one stream of a shared log, as its owner has it.
 *
 * <p>There are three ways to add records, which can be mixed and share one order. {@code append} returns when they are
 * durable. {@code appendAsync} returns a future that completes when they are. {@code write} returns at once, and
 * {@link #sync} then waits for all of them. In each case the caller may reuse its buffer as soon as the method returns,
 * and waits if the log's buffer is full. A batch past {@link Options#batchLimit()} is an {@link
 * IllegalArgumentException}.
 *
 * <p>Any thread may call any method. An interrupt neither stops nor harms an append, and the thread's flag stays set.
 * Only Forelog implements this, and later releases may add methods.
 */
public interface WritableLog extends ReadableLog {
    /**
     * Adds a record, and returns when it and all before it are durable.
     *
     * @param value the record's value
     * @return its sequence
     * @throws LogException if it is not known to be durable
     */
    long append(byte[] value) throws LogException;

    /**
     * Adds a record, and returns when it and all before it are durable.
     *
     * @param value the record's value: the buffer's remaining bytes. Its position does not move
     * @return its sequence
     * @throws LogException if it is not known to be durable
     */
    long append(ByteBuffer value) throws LogException;

    /**
     * Adds a record with a key, as {@link #append(byte[])} does.
     *
     * @param key the record's key, or null for none
     * @param value its value, or null for a tombstone
     * @return its sequence
     * @throws LogException if it is not known to be durable
     */
    default long append(byte @Nullable [] key, byte @Nullable [] value) throws LogException {
        return append(new LogBatch().add(key, value));
    }

    /**
     * Adds a batch, and returns when it and all before it are durable.
     *
     * @param batch the records
     * @return the first one's sequence; for an empty batch, the next sequence
     * @throws LogException if they are not known to be durable
     */
    long append(LogBatch batch) throws LogException;

    /**
     * Adds a record without waiting for the flush.
     *
     * <p>Futures complete one at a time, in order of sequence, and callbacks run on a background thread. A slow callback delays later
     * callbacks, but no flush.
     * A callback may use the log, {@code append} and {@code sync} included. It cannot wait for a later future: for one of this log's that is an
     * {@link IllegalStateException}, and a wait for a combination such as {@code allOf} holds up all callbacks. While 65,536 futures are
     * incomplete, a call waits as long as the callbacks get on, and is refused if they stand still. Cancelling a future does not take the record back.
     *
     * @param value the record's value
     * @return its sequence once it is durable, or else a {@link LogException}
     */
    CompletableFuture<Long> appendAsync(byte[] value);

    /**
     * Adds a record as {@link #appendAsync(byte[])} does.
     *
     * @param value the record's value: the buffer's remaining bytes. Its position does not move
     * @return its sequence once it is durable, or else a {@link LogException}
     */
    CompletableFuture<Long> appendAsync(ByteBuffer value);

    /**
     * Adds a record with a key, as {@link #appendAsync(byte[])} does.
     *
     * @param key the record's key, or null for none
     * @param value its value, or null for a tombstone
     * @return its sequence once it is durable, or else a {@link LogException}
     */
    default CompletableFuture<Long> appendAsync(byte @Nullable [] key, byte @Nullable [] value) {
        return appendAsync(new LogBatch().add(key, value));
    }

    /**
     * Adds a batch as {@link #appendAsync(byte[])} does.
     *
     * @param batch the records
     * @return the first one's sequence once all are durable, or else a {@link LogException}
     */
    CompletableFuture<Long> appendAsync(LogBatch batch);

    /**
     * Adds a record without acknowledging it. It is flushed soon, and known to be durable after {@link #sync}.
     *
     * @param value the record's value
     * @return its sequence
     * @throws LogException if it was refused
     */
    long write(byte[] value) throws LogException;

    /**
     * Adds a record as {@link #write(byte[])} does.
     *
     * @param value the record's value: the buffer's remaining bytes. Its position does not move
     * @return its sequence
     * @throws LogException if it was refused
     */
    long write(ByteBuffer value) throws LogException;

    /**
     * Adds a record with a key, as {@link #write(byte[])} does.
     *
     * @param key the record's key, or null for none
     * @param value its value, or null for a tombstone
     * @return its sequence
     * @throws LogException if it was refused
     */
    default long write(byte @Nullable [] key, byte @Nullable [] value) throws LogException {
        return write(new LogBatch().add(key, value));
    }

    /**
     * Adds a batch as {@link #write(byte[])} does.
     *
     * @param batch the records
     * @return the first one's sequence
     * @throws LogException if they were refused
     */
    long write(LogBatch batch) throws LogException;

    /**
     * Adds a record as {@link #write(byte[])} does, unless that would mean waiting: for room in the buffer, for a change such as a
     * truncation, for a segment that is not made yet, or for room in a full log. It starts what it would have waited for, so a later call can succeed.
     *
     * @param value the record's value
     * @return its sequence, or nothing if it was not taken
     * @throws LogException if it was refused for good, as by a log that has failed
     */
    OptionalLong tryWrite(byte[] value) throws LogException;

    /**
     * Adds a record as {@link #tryWrite(byte[])} does.
     *
     * @param value the record's value: the buffer's remaining bytes. Its position does not move
     * @return its sequence, or nothing if it was not taken
     * @throws LogException if it was refused for good
     */
    OptionalLong tryWrite(ByteBuffer value) throws LogException;

    /**
     * Adds a record with a key, as {@link #tryWrite(byte[])} does.
     *
     * @param key the record's key, or null for none
     * @param value its value, or null for a tombstone
     * @return its sequence, or nothing if it was not taken
     * @throws LogException if it was refused for good
     */
    default OptionalLong tryWrite(byte @Nullable [] key, byte @Nullable [] value) throws LogException {
        return tryWrite(new LogBatch().add(key, value));
    }

    /**
     * Adds a batch as {@link #tryWrite(byte[])} does: all of it, or none.
     *
     * @param batch the records
     * @return the first one's sequence, or nothing if they were not taken
     * @throws LogException if they were refused for good
     */
    OptionalLong tryWrite(LogBatch batch) throws LogException;

    /**
     * Does what {@link #sync} does without waiting. The future completes in turn with those of {@link #appendAsync(byte[])}, or at once if all is durable.
     * Like those, it is one of at most 65,536 incomplete futures, and the call waits for a place among them.
     *
     * @return the sequence after the records that were added before this call, once they are durable; or else a {@link LogException}
     */
    CompletableFuture<Long> syncAsync();

    /**
     * Waits until every record that was added before this call is durable.
     *
     * @return the sequence after the last of them
     * @throws LogException if some may not be durable
     */
    long sync() throws LogException;

    /**
     * Removes the records before a sequence, durably, after flushing what waits. Their space is freed
     * in the background. At or below the start it does nothing.
     *
     * @param sequence the new start of the log
     * @throws NoSuchRecordException if that is past the end
     * @throws LogException if the storage fails
     */
    void trimBefore(long sequence) throws LogException;

    /**
     * Removes a record and all after it, durably, after flushing what waits. The next record gets this sequence.
     *
     * @param sequence the new end of the log
     * @throws NoSuchRecordException if that is before the start or past the end
     * @throws LogException if it is below the committed position or the compaction horizon, or the storage fails
     */
    void truncateFrom(long sequence) throws LogException;

    /**
     * Removes all records, durably, and goes on from a sequence that may be higher or lower than the present one.
     *
     * @param nextSequence the sequence of the next record
     * @throws LogException if it is below the committed position, or the storage fails
     */
    void reset(long nextSequence) throws LogException;
}
