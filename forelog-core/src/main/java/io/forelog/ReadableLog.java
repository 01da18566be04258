package io.forelog;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The records and cursors of a plain log, or of one stream of a shared log. Each call sees every record that was acknowledged before it began,
 * and only records that are durable. On a ring and in a stream, only the owner can change a cursor.
 *
 * <p>Any thread may call any method. Once the log is closed, they throw {@link IllegalStateException}. Only Forelog implements this, and later releases may add methods.
 */
public interface ReadableLog {
    /**
     * Returns the start of the log.
     *
     * @return the lowest sequence that has not been trimmed; {@link #nextSequence()} if the log is empty
     * @throws LogException if the storage fails
     */
    long firstSequence() throws LogException;

    /**
     * Returns the durable end of the log.
     *
     * @return the sequence after the last durable record
     * @throws LogException if the storage fails, or damage hides the end
     */
    long nextSequence() throws LogException;

    /**
     * Reads one durable record.
     *
     * @param sequence its sequence
     * @return a copy of the record
     * @throws NoSuchRecordException if it was removed, or is not durable yet
     * @throws CorruptLogException if it is damaged
     * @throws LogException if the storage fails
     */
    StoredRecord read(long sequence) throws LogException;

    /**
     * Opens a reader that goes on as long as the log grows.
     *
     * @param from the first sequence to deliver; at the end of the log, the reader gets the next record that comes
     * @return a reader, which the caller must close
     * @throws NoSuchRecordException if {@code from} is below {@link #firstSequence()} or past the end
     * @throws LogException if the storage fails
     */
    default LogReader reader(long from) throws LogException {
        return reader(from, Long.MAX_VALUE);
    }

    /**
     * Opens a reader of a range.
     *
     * @param from the first sequence to deliver; at the end of the log, the reader gets the next record that comes
     * @param to the end of the range, exclusive
     * @return a reader, which the caller must close
     * @throws NoSuchRecordException if {@code from} is below {@link #firstSequence()} or past the end
     * @throws LogException if the storage fails
     */
    LogReader reader(long from, long to) throws LogException;

    /**
     * Opens a reader at a cursor's position, or at the start of the log if there is no such cursor.
     *
     * @param cursor the cursor's name
     * @return a reader, which the caller must close
     * @throws NoSuchRecordException if the records there were trimmed on request
     * @throws LogException if the storage fails
     */
    LogReader reader(String cursor) throws LogException;

    /**
     * Opens a reader that delivers a range from its last record down to its first.
     *
     * @param from the lowest sequence to deliver
     * @param to the end of the range, exclusive; past the durable end it means that end
     * @return a reader, which the caller must close
     * @throws LogException as {@link #reader(long)} does
     */
    LogReader reverseReader(long from, long to) throws LogException;

    /**
     * Streams the records that the log has now, from a sequence on.
     *
     * @param from the first sequence to deliver
     * @return copies of the records. The caller must close the stream. Trouble on the way is an {@link java.io.UncheckedIOException} around a {@link LogException}
     * @throws LogException as {@link #reader(long)} does
     */
    default Stream<StoredRecord> records(long from) throws LogException {
        return records(from, Long.MAX_VALUE);
    }

    /**
     * Streams the records that the log has now in a range.
     *
     * @param from the first sequence to deliver
     * @param to the end of the range, exclusive
     * @return as {@link #records(long)} does
     * @throws LogException as {@link #reader(long)} does
     */
    default Stream<StoredRecord> records(long from, long to) throws LogException {
        return ConsumerLoop.streamOf(reader(from, Math.min(to, Math.max(from, nextSequence()))));
    }

    /**
     * Hands records to a handler in batches, from a cursor on, and saves the cursor after each batch. It waits for more at the end, and
     * returns when the log is closed, even before this call, or the thread is interrupted, whose flag then stays set. After a crash or a close, the last batch may come again.
     *
     * @param <E> what the handler may throw
     * @param cursor the cursor's name. If there is none, it is created at the start of the log
     * @param mostRecords the most in one batch, which also ends after about 4 MiB. The loop does not wait for a batch to fill
     * @param handler runs on this thread
     * @throws NoSuchRecordException if a trim has overtaken the cursor, or a truncation does while this runs. Another call goes on from the cut
     * @throws CursorMovedException if an operator or a second consumer has moved or deleted the cursor. Another call goes on from there
     * @throws LogException if the log is damaged, or the storage fails
     * @throws E if the handler does; the cursor then stays before that batch
     */
    <E extends Exception> void consume(String cursor, int mostRecords, BatchHandler<E> handler) throws LogException, E;

    /**
     * Waits for a record without a thread. The futures of a log complete one at a time on a background thread, so a callback must not wait for another of them.
     * A truncation does not end the wait. Cancel a future that is no longer wanted, since only 1,048,576 may wait.
     *
     * @param sequence any sequence
     * @return a future that gets the durable end once that is beyond this sequence; or a {@link LogException} if the log fails or is closed before
     */
    CompletableFuture<Long> whenPast(long sequence);

    /**
     * Finds a record by time. Timestamps may be out of order.
     *
     * @param time the time
     * @return the lowest sequence whose timestamp is at least that, or else {@link #nextSequence()}
     * @throws LogException if the storage fails
     */
    default long sequenceAt(Instant time) throws LogException {
        return sequenceAt(time, 0);
    }

    /**
     * Finds a record by time, and passes over those before a sequence, whatever their timestamps.
     *
     * @param time the time
     * @param from the lowest sequence to look at, which may lie outside the log
     * @return the lowest sequence from there on whose timestamp is at least that, or else {@link #nextSequence()}
     * @throws LogException if the storage fails
     */
    long sequenceAt(Instant time, long from) throws LogException;

    /**
     * Returns the cursors. One that a truncation has overtaken is given at the cut, so that its reader gets the records
     * that took the place of those it had; {@link CursorStats#truncated()} tells of that.
     *
     * @return a copy: for each name, the next sequence to read
     * @throws LogException if the storage fails, or a cursor is damaged
     */
    NavigableMap<String, Long> cursors() throws LogException;

    /**
     * Tells how far each cursor lags.
     *
     * @return the cursors, by name
     * @throws LogException as {@link #cursors()} does
     */
    List<CursorStats> cursorStats() throws LogException;

    /**
     * Lists what keeps records from retention.
     *
     * @return for each holder, such as {@code cursor billing}, the first sequence that it keeps; the lowest comes first
     * @throws LogException as {@link #cursors()} does
     */
    Map<String, Long> holds() throws LogException;

    /**
     * Creates a cursor or sets it, wherever it stands, durably. From then on, neither retention nor compaction passes it.
     *
     * @param name 1 to 64 ASCII letters, digits, dots, hyphens and underscores, starting with no dot or hyphen
     * @param sequence the next sequence to read
     * @throws NoSuchRecordException if that is outside the log, or a trim or truncation passed it during this call
     * @throws LogException if the storage fails
     */
    void saveCursor(String name, long sequence) throws LogException;

    /**
     * Moves a cursor as {@link #saveCursor(String, long)} does, unless someone else has moved it. This is for a consumer that
     * saves positions without the reader that found them.
     *
     * @param name the cursor's name
     * @param from where the caller has found or left it
     * @param to the next sequence to read
     * @throws CursorMovedException if the cursor does not stand at {@code from}
     * @throws LogException as {@link #saveCursor(String, long)} does
     */
    void moveCursor(String name, long from, long to) throws LogException;

    /**
     * Saves the position after the last record that a reader has delivered. Unlike a bare sequence, this also knows of
     * a truncation between the reading and the saving. If the reader was opened at this cursor or has saved it before, the
     * cursor must still stand there.
     *
     * @param name as for {@link #saveCursor(String, long)}
     * @param reader a forward reader of this log
     * @throws NoSuchRecordException if a trim, a truncation or the expiry of a tombstone has overtaken the reader
     * @throws CursorMovedException if someone else has moved, created or deleted the cursor meanwhile
     * @throws LogException if the storage fails
     */
    void saveCursor(String name, LogReader reader) throws LogException;

    /**
     * Deletes a cursor, durably.
     *
     * @param name the cursor's name
     * @return false if there was none
     * @throws LogException if the storage fails
     */
    boolean deleteCursor(String name) throws LogException;
}
