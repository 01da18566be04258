package io.forelog;

import io.forelog.catalog.ExpectedCursor;
import io.forelog.format.RecordDecoder;
import io.forelog.read.ForwardReader;
import io.forelog.read.RecordReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Steps through a log's durable records. Every record is checked before it is delivered, and none is skipped silently.
 *
 * <p>A reader is for one thread at a time, and must be closed. It never holds up the writer. To stop a thread that
 * waits in {@link #next(Duration)}, any other may close the reader or the log, or interrupt it.
 */
public class LogReader implements AutoCloseable {
    private final String location;
    private final RecordReader records;
    private final RecordDecoder record;
    private final Excerpt key = new Excerpt();
    private final Excerpt value = new Excerpt();
    /** Where this reader has found or left cursors, by name. */
    final Map<String, ExpectedCursor> cursors = new HashMap<>();

    private boolean onRecord;
    private volatile boolean closed;
    /** The thread that called {@code next} last. No other takes the reader's memory away, since it may be in use. */
    private volatile @Nullable Thread user;

    /** A read-only buffer that shows one part of each record in turn. */
    private static final class Excerpt {
        private @Nullable ByteBuffer source;
        private @Nullable ByteBuffer view;

        @SuppressWarnings("ReferenceEquality")
        @Nullable
        ByteBuffer of(ByteBuffer bytes, int offset, int length) {
            if (length < 0) {
                return null;
            }
            if (view == null || bytes != source) {
                source = bytes;
                view = bytes.asReadOnlyBuffer();
            }
            return view.limit(offset + length).position(offset).order(ByteOrder.BIG_ENDIAN);
        }

        void forget() {
            if (view != null) {
                view.limit(0);
            }
            source = null;
            view = null;
        }
    }

    LogReader(String location, RecordReader records) {
        this.location = location;
        this.records = records;
        this.record = records.record();
    }

    /**
     * For {@code forelog-streams} alone. It is no part of the API, and may change with any release.
     *
     * @param other a reader that has not been used, and whose place this takes
     */
    protected LogReader(LogReader other) {
        this(other.location, other.records);
        cursors.putAll(other.cursors);
    }

    /**
     * Moves to the next record, stepping over sequences that a compaction or a repair has removed.
     *
     * @return false at the durable end or the end of the range; a later call may find more
     * @throws NoSuchRecordException if a trim, a truncation or the expiry of a tombstone has overtaken this reader
     * @throws CorruptLogException if the next record is damaged
     * @throws LogException if the storage fails; a later call tries the same record again
     */
    public final boolean next() throws LogException {
        leaveRecord();
        try {
            onRecord = records.next();
            return onRecord;
        } catch (IOException e) {
            throw Errors.translate(location, e);
        }
    }

    /**
     * Like {@link #next()}, but waits at the durable end.
     *
     * @param wait how long to wait for a record
     * @return false if none came in time or the reader was closed meanwhile, and at once at the end of the range
     * @throws LogException as {@link #next()} does, and if the thread is interrupted, whose flag then stays set
     */
    public final boolean next(Duration wait) throws LogException {
        if (next()) {
            return true;
        }
        try {
            onRecord = records.await(TimeUnit.NANOSECONDS.convert(wait), () -> closed);
            if (closed && !onRecord) {
                release();
            }
            return onRecord;
        } catch (IOException e) {
            throw Errors.translate(location, e);
        } catch (InterruptedException e) {
            throw Errors.interrupted(location, e);
        }
    }

    /**
     * Ends this reader's range at a sequence, if it does not end earlier.
     *
     * @param to the first sequence not to deliver
     * @return this reader
     * @throws IllegalArgumentException if this is a reverse reader
     */
    public LogReader endingAt(long to) {
        records.endAt(to);
        return this;
    }

    /**
     * Tells how many truncations the log had had when this reader last looked. Whoever keeps a position elsewhere than in a
     * cursor keeps this with it, and later asks {@link LogStats#lowestCutSince} whether the position still holds.
     *
     * @return the count, as in {@link LogStats#truncations()}
     * @throws IllegalArgumentException if this is a reverse reader
     */
    public final long truncations() {
        return records.truncations();
    }

    ForwardReader forward() {
        if (records instanceof ForwardReader forward) {
            return forward;
        }
        throw RecordReader.notForward();
    }

    @SuppressWarnings("ReferenceEquality")
    private void leaveRecord() {
        if (user != Thread.currentThread()) {
            user = Thread.currentThread();
        }
        if (closed) {
            throw new IllegalStateException(location + ": the reader is closed");
        }
        onRecord = false;
    }

    private RecordDecoder current() {
        if (!onRecord) {
            throw new IllegalStateException(
                    location + (closed ? ": the reader is closed" : ": next() has not found a record"));
        }
        return record;
    }

    /** {@return the current record's sequence} */
    public final long sequence() {
        return current().sequence();
    }

    /** {@return the current record's timestamp, in milliseconds since 1970} */
    public final long timestamp() {
        return current().timestamp();
    }

    /**
     * Returns the current record's value without copying it: the bytes between the buffer's position, which is usually
     * not 0, and its limit. The buffer is read-only, and valid until the next call of {@code next} or {@code close}.
     *
     * @return the value, or null for a tombstone
     */
    public final @Nullable ByteBuffer value() {
        return value.of(current().buffer(), record.valueOffset(), record.valueLength());
    }

    /** {@return the current record's key, on the terms of {@link #value()}, or null if it has none} */
    public final @Nullable ByteBuffer key() {
        return key.of(current().buffer(), record.keyOffset(), record.keyLength());
    }

    /** {@return a copy of the current record's headers, in order} */
    public final List<Header> headers() {
        return Header.allOf(current());
    }

    RecordReader records() {
        return records;
    }

    /** For a batch that is bounded in bytes. */
    int payloadBytes() {
        return current().payloadBytes();
    }

    StoredRecord copy() {
        return new StoredRecord(current());
    }

    /** Releases the reader's memory, and ends a wait in {@link #next(Duration)}. Any thread may call it, also again. */
    @Override
    public final void close() {
        closed = true;
        onRecord = false;
        Thread last = user;
        if (last == null || last.equals(Thread.currentThread()) || !last.isAlive()) {
            release();
        } else {
            LockSupport.unpark(last); // If it is not waiting, the garbage collector releases the memory.
        }
    }

    private synchronized void release() {
        key.forget();
        value.forget();
        records.close();
    }
}
