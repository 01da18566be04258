package io.forelog.pekko;

import static java.util.Objects.requireNonNull;

import io.forelog.LogException;
import io.forelog.LogFullException;
import io.forelog.LogReader;
import io.forelog.streams.Changes;
import io.forelog.streams.LogStream;
import io.forelog.streams.SharedLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * One entity's snapshots, for one operation, beside which no other may run. Their bytes are records of a stream, in pieces. A snapshot
 * exists while the stream has a value for it, which is named after its number and has its time, first record, end and length.
 */
final class SnapshotStream {
    record Entry(long number, long timestamp, long first, long end, int bytes) {
        private static Entry of(String name, ByteBuffer value) {
            return new Entry(Long.parseLong(name), value.getLong(), value.getLong(), value.getLong(), value.getInt());
        }

        private byte[] value() {
            return ByteBuffer.allocate(28)
                    .putLong(timestamp)
                    .putLong(first)
                    .putLong(end)
                    .putInt(bytes)
                    .array();
        }
    }

    private final SharedLog log;
    private final LogStream stream;
    private final List<Entry> entries = new ArrayList<>();

    SnapshotStream(SharedLog log, String persistenceId) throws LogException {
        this.log = log;
        this.stream = log.stream(StreamNames.snapshots(persistenceId));
        for (String name : stream.valueNames()) {
            entries.add(Entry.of(name, ByteBuffer.wrap(requireNonNull(stream.get(name)))));
        }
    }

    Optional<Entry> latest(Predicate<Entry> wanted) {
        return entries.stream().filter(wanted).max(Comparator.comparingLong(Entry::number));
    }

    ByteBuffer read(Entry entry) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(entry.bytes);
        try (LogReader pieces = stream.reader(entry.first, entry.end)) {
            while (pieces.next()) {
                bytes.put(requireNonNull(pieces.value()));
            }
        }
        if (bytes.hasRemaining()) {
            throw new IOException("a repair has taken a part of snapshot " + entry.number + " from " + stream.name()
                    + ". To recover without it, remove that stream's value " + entry.number);
        }
        return bytes.flip();
    }

    /** The value comes with the last piece, so a crash leaves the old snapshots and some pieces that the next change removes. */
    CompletableFuture<Void> save(long number, long timestamp, byte[] bytes, int pieceBytes) throws LogException {
        long first = end(stream.firstSequence());
        if (first != stream.nextSequence()) {
            stream.truncateFrom(first);
        }
        CompletableFuture<Void> saved = Futures.attempt(() -> write(first, number, timestamp, bytes, pieceBytes))
                .toCompletableFuture();
        // A refusal is known at once. The pieces before it would keep the log full for every entity.
        if (saved.isCompletedExceptionally()
                && saved.handle((none, error) ->
                                Futures.causeOf(error) instanceof LogFullException full && full.refused())
                        .join()) {
            stream.truncateFrom(first);
        }
        return saved;
    }

    private CompletableFuture<Void> write(long first, long number, long timestamp, byte[] bytes, int pieceBytes)
            throws LogException {
        long end = first + 1;
        int at = 0;
        for (; bytes.length - at > pieceBytes; at += pieceBytes, end++) {
            stream.write(ByteBuffer.wrap(bytes, at, pieceBytes));
        }
        Entry saved = new Entry(number, timestamp, first, end, bytes.length);
        entries.removeIf(entry -> entry.number == number);
        entries.add(saved);
        return log.applyAsync(new Changes()
                .expectNext(stream.name(), end - 1)
                .add(stream.name(), ByteBuffer.wrap(bytes, at, bytes.length - at))
                .put(stream.name(), Long.toString(number), saved.value())
                .trimBefore(stream.name(), start()));
    }

    CompletableFuture<Void> delete(Predicate<Entry> unwanted) {
        Changes changes = new Changes();
        entries.stream().filter(unwanted).forEach(entry -> changes.remove(stream.name(), Long.toString(entry.number)));
        entries.removeIf(unwanted);
        return log.applyAsync(
                entries.isEmpty()
                        ? changes.drop(stream.name())
                        : changes.truncateFrom(stream.name(), end(0)).trimBefore(stream.name(), start()));
    }

    private long start() {
        return entries.stream().mapToLong(Entry::first).min().orElseThrow();
    }

    private long end(long ifEmpty) {
        return entries.stream().mapToLong(Entry::end).max().orElse(ifEmpty);
    }
}
