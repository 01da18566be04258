package io.forelog.streams;

import static java.util.Objects.requireNonNull;

import io.forelog.CursorStats;
import io.forelog.LogException;
import io.forelog.LogReader;
import io.forelog.LogState;
import io.forelog.LogStats;
import io.forelog.NoSuchRecordException;
import io.forelog.Options;
import io.forelog.ReadableLog;
import io.forelog.runtime.EndWaits;
import io.forelog.streams.carrier.CursorKeeper;
import java.io.Closeable;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads the streams of a shared log, from any process and whether or not the log has an owner. Like an owner, a view keeps a small index
 * in memory, and each call first reads the changes that have been made since the last.
 *
 * <p>Any thread may call any method. After {@link #close}, they throw {@link IllegalStateException}.
 */
public sealed class SharedLogView implements Closeable permits SharedLog {
    final Keeper keeper;

    SharedLogView(Keeper keeper) {
        this.keeper = keeper;
    }

    /**
     * Returns a handle, which costs nothing and creates nothing.
     *
     * @param name any text of 1 to 255 bytes in UTF-8
     * @return the stream with that name
     */
    public LogStreamView stream(String name) {
        return new LogStreamView(keeper, name);
    }

    /**
     * Lists the streams.
     *
     * @return a copy of their names
     * @throws LogException if the storage fails
     */
    public final NavigableSet<String> streams() throws LogException {
        List<String> names = keeper.look(table -> List.copyOf(table.names()));
        return new TreeSet<>(names);
    }

    /**
     * Lists some of the streams, at a cost that does not grow with the others.
     *
     * @param prefix with which the names start; empty for all
     * @param after the last name of the page before, or null or empty for the first page
     * @param limit the most to list
     * @return a copy of their names
     * @throws LogException if the storage fails
     */
    public final NavigableSet<String> streams(String prefix, @Nullable String after, int limit) throws LogException {
        if (limit < 0) {
            throw new IllegalArgumentException("a limit cannot be negative: " + limit);
        }
        boolean isFirst = after == null || after.compareTo(prefix) < 0;
        String from = after == null || isFirst ? prefix : after;
        List<String> names = keeper.look(table -> table.names().tailSet(from, isFirst).stream()
                .takeWhile(name -> name.startsWith(prefix))
                .limit(limit)
                .toList());
        return new TreeSet<>(names);
    }

    /**
     * Returns the durable end of the log as a whole.
     *
     * @return the position after its last change
     * @throws LogException if the storage fails
     */
    public final long nextPosition() throws LogException {
        return keeper.look(table -> table.position);
    }

    /**
     * Does what {@link ReadableLog#whenPast} does, for the log as a whole. Any change moves its end, also one that adds no record to a stream.
     *
     * @param position any position
     * @return a future that gets {@link #nextPosition()} once that is beyond this position
     */
    public final CompletableFuture<Long> whenPast(long position) {
        return keeper.endWaits().past(EndWaits.LOG, position, this::nextPosition);
    }

    /**
     * Opens a reader of all streams, which goes on as long as the log grows.
     *
     * @param from the lowest position to deliver. It may lie below the start of the log, so 0 gives all
     * @return a reader, which the caller must close
     * @throws NoSuchRecordException if {@code from} is past the end
     * @throws LogException if the storage fails
     */
    public final SharedReader readAll(long from) throws LogException {
        if (Limits.sequence(from) > nextPosition()) {
            flushWaiting();
        }
        return new SharedReader(new AllStreams(keeper, keeper.carrier().newCursorKeeper(), from));
    }

    /**
     * Finds the first record of any stream from that time on.
     *
     * @param time the time
     * @return as {@link #positionAt(Instant, long)} from position 0
     * @throws LogException if the storage fails
     */
    public final long positionAt(Instant time) throws LogException {
        return positionAt(time, 0);
    }

    /**
     * Finds a record of any stream by time. Timestamps may be out of order.
     *
     * @param time the time
     * @param from the lowest position to look at
     * @return the lowest position from there on of a record whose timestamp is at least that, or else {@link #nextPosition()}
     * @throws LogException if the storage fails
     */
    public final long positionAt(Instant time, long from) throws LogException {
        long end = nextPosition();
        try (SharedReader reader = readAll(Math.min(end, keeper.carrier().log().sequenceAt(time, from)))
                .endingAt(end)) {
            while (reader.next()) {
                if (!Instant.ofEpochMilli(reader.timestamp()).isBefore(time)) {
                    return reader.position();
                }
            }
        }
        return end;
    }

    /** So that an owner's reader may start at any position that was given out. */
    void flushWaiting() throws LogException {}

    /**
     * Opens a reader of all streams at a cursor of the log as a whole, or at the start if there is no such cursor.
     *
     * @param cursor the cursor's name
     * @return a reader, which the caller must close
     * @throws NoSuchRecordException if retention has passed the cursor, since that lagged by more than {@link Options#cursorLimit()}
     * @throws LogException if the storage fails
     */
    public final SharedReader readAll(String cursor) throws LogException {
        keeper.carrier().requireReadable();
        CursorKeeper cursors = keeper.carrier().newCursorKeeper();
        long from = cursors.find(cursor);
        if (from > nextPosition()) {
            flushWaiting();
        }
        return new SharedReader(new AllStreams(keeper, cursors, from));
    }

    /**
     * Does what {@link ReadableLog#consume} does, for all streams and with a cursor of the log as a whole. A batch has whole sets of changes.
     *
     * @param <E> what the handler may throw
     * @param cursor the cursor's name. If there is none, it is created at the start
     * @param mostRecords the most in one batch, unless one set has more
     * @param handler runs on this thread
     * @throws LogException as that and {@link #readAll(String)} do
     * @throws E if the handler does; the cursor then stays before that batch
     */
    public final <E extends Exception> void consumeAll(String cursor, int mostRecords, SharedBatchHandler<E> handler)
            throws LogException, E {
        new AllConsumer(this, cursor, mostRecords).run(requireNonNull(handler));
    }

    /**
     * Returns the cursors of the log as a whole. Each holds back the retention of every stream, and nothing else.
     *
     * @return a copy: for each name, the next position to read
     * @throws LogException if the storage fails, or a cursor is damaged
     */
    public final NavigableMap<String, Long> cursors() throws LogException {
        return keeper.carrier().log().cursors();
    }

    /**
     * Creates a cursor of the log as a whole or sets it, durably. Any process may, but on a ring.
     *
     * @param name as for {@link ReadableLog#saveCursor(String, long)}
     * @param position the next position to read
     * @throws NoSuchRecordException if that is past the end, or if retention may have removed records from there on. A new cursor may always ask for 0
     * @throws LogException if the storage fails
     */
    public final void saveCursor(String name, long position) throws LogException {
        if (position > nextPosition()) {
            flushWaiting();
        }
        keeper.carrier().log().saveCursor(name, position);
    }

    /**
     * Saves a reader's {@linkplain SharedReader#nextPosition() next position}, on the terms of {@link ReadableLog#saveCursor(String, LogReader)}.
     *
     * @param name the cursor's name
     * @param reader a reader of this log
     * @throws LogException as that and {@link #saveCursor(String, long)} do
     */
    public final void saveCursor(String name, SharedReader reader) throws LogException {
        if (!reader.source.reads(keeper.carrier())) {
            throw new IllegalArgumentException("the reader belongs to another log");
        }
        reader.source.saveCursor(name, reader.nextPosition());
    }

    /**
     * Deletes a cursor of the log as a whole, durably.
     *
     * @param name the cursor's name
     * @return false if there was none
     * @throws LogException if the storage fails
     */
    public final boolean deleteCursor(String name) throws LogException {
        return keeper.carrier().log().deleteCursor(name);
    }

    /**
     * Describes each stream.
     *
     * @return the streams at one moment, by name
     * @throws LogException if the storage fails
     */
    public final List<StreamStats> streamStats() throws LogException {
        return keeper.look(table -> table.all().stream().map(StreamStats::new).toList()).stream()
                .sorted(Comparator.comparing(StreamStats::name))
                .toList();
    }

    /**
     * Describes the log as a whole. It may read local pages of the index, to find the slowest stream and cursor.
     *
     * @return the log as it is now
     * @throws LogException if the storage fails
     */
    public final SharedLogStats stats() throws LogException {
        StreamTable table = keeper.look(now -> now);
        String slowest = new Liveness(table, keeper.pages().local()).oldest().stream();
        StreamState largest = table.rankings.first(Rankings.By.SIZE);
        StreamState behind = table.rankings.first(Rankings.By.LAG);
        CursorStats cursor = behind == null ? null : new CursorLags(keeper, table).slowestOf(behind);
        SharedLogStats.Notable notable = new SharedLogStats.Notable(
                slowest,
                largest == null ? null : largest.name,
                keeper.carrier().isRing(),
                behind == null || cursor == null ? null : Map.entry(behind.name, cursor));
        LogStats log = keeper.carrier().log().stats();
        boolean marked = lossMarked();
        return table.read(() -> new SharedLogStats(log, table, notable, marked));
    }

    /**
     * Tells whether the log was repaired, restored or copied in part, so that any stream may have lost records or values. Until {@link
     * SharedLog#acceptLoss}, the streams can be read but not changed.
     *
     * @return whether the log has the mark of such a loss
     * @throws LogException if the storage fails
     */
    public final boolean lossMarked() throws LogException {
        return keeper.carrier().shape().lossMarked();
    }

    /** {@return whether this can be used; it needs no storage, and also answers after {@link #close}} */
    public final LogState state() {
        return keeper.carrier().log().state();
    }

    /**
     * Releases the view's files and threads, and ends its readers. Closing again does nothing.
     *
     * @throws LogException if the storage fails; the view is closed all the same
     */
    @Override
    public void close() throws LogException {
        try {
            keeper.carrier().log().close();
        } finally {
            keeper.endWaits().completeDue();
        }
    }

    /** Returns the log's location. */
    @Override
    public final String toString() {
        return keeper.carrier().log().toString();
    }
}
