package io.forelog.streams;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All streams, as the carrier's records before a position have left them. Whoever changes it holds its lock for whole sets of changes, and
 * does no I/O meanwhile. No other lock is taken under it.
 */
final class StreamTable {
    private static final int RECENT = 1 << 12;

    final ReentrantLock lock = new ReentrantLock();
    final StreamIndex.Totals totals;

    /** The streams that may have pages to store. */
    final Set<StreamState> withFullPages = new LinkedHashSet<>();

    /** The next to apply. */
    volatile long position;

    long nextNumber;
    long valueBytes;

    /** Rises with each change after which some record may no longer be needed. */
    long removals;

    private final Map<String, StreamState> byName = new HashMap<>();
    private final ConcurrentNavigableMap<Long, StreamState> byNumber = new ConcurrentSkipListMap<>();

    /** By the last bits of their numbers, since a replay asks for a stream with each record. */
    private final @Nullable StreamState[] recent = new StreamState[RECENT];

    StreamTable(Tuning tuning) {
        this.totals = new StreamIndex.Totals(tuning);
    }

    <T> T read(Supplier<T> reading) {
        lock.lock();
        try {
            return reading.get();
        } finally {
            lock.unlock();
        }
    }

    void change(Runnable change) {
        lock.lock();
        try {
            change.run();
        } finally {
            lock.unlock();
        }
    }

    @Nullable
    StreamState named(String name) {
        return byName.get(name);
    }

    Set<String> names() {
        return byName.keySet();
    }

    @Nullable
    StreamState numbered(long number) {
        int slot = (int) number & (RECENT - 1);
        StreamState stream = recent[slot];
        if (stream == null || stream.number != number) {
            stream = byNumber.get(number);
            recent[slot] = stream;
        }
        return stream;
    }

    /** In order of their numbers. One may go through them without the lock, and take it for each. */
    Collection<StreamState> between(long from, long to) {
        return byNumber.subMap(from, to).values();
    }

    Collection<StreamState> all() {
        return byNumber.values();
    }

    void add(StreamState stream) {
        byName.put(stream.name, stream);
        byNumber.put(stream.number, stream);
        nextNumber = Math.max(nextNumber, stream.number + 1);
        stream.values().forEach((name, value) -> valueBytes += Limits.weightOf(name, value));
        totals.weight += stream.cuts.weight();
        if (stream.index.pages().size() > 1) {
            withFullPages.add(stream);
        }
    }

    void drop(StreamState stream) {
        stream.outdateReaders();
        stream.index.cutFrom(0);
        totals.weight -= stream.cuts.weight();
        stream.values().forEach((name, value) -> valueBytes -= Limits.weightOf(name, value));
        byName.remove(stream.name);
        byNumber.remove(stream.number);
        recent[(int) stream.number & (RECENT - 1)] = null;
        withFullPages.remove(stream);
    }

    void append(StreamState stream, long at, int bytes) {
        index(stream, stream.next++, at, bytes);
    }

    void index(StreamState stream, long sequence, long at, int bytes) {
        if (stream.index.add(sequence, at, bytes)) {
            withFullPages.add(stream);
        }
    }

    /** Returns the stream, which must exist unless the change creates it. */
    StreamState apply(Change change, long at) {
        if (change.kind() == Kind.CREATE) {
            add(new StreamState(change.stream(), change.name(), totals));
            return requireNonNull(numbered(change.stream()));
        }
        StreamState stream = requireNonNull(numbered(change.stream()));
        removals += change.kind() == Kind.PUT ? 0 : 1;
        if (change.kind() == Kind.DROP) {
            drop(stream);
        } else {
            valueBytes -= weightOf(stream, change.name());
            totals.weight -= stream.cuts.weight();
            stream.apply(change, at);
            totals.weight += stream.cuts.weight();
            valueBytes += weightOf(stream, change.name());
        }
        return stream;
    }

    private static int weightOf(StreamState stream, String name) {
        byte[] value = stream.values().get(name);
        return value == null ? 0 : Limits.weightOf(name, value);
    }

    void stored(FullPage page, long at) {
        StreamState stream = numbered(page.stream());
        if (stream != null && !stream.index.stored(page, at)) {
            withFullPages.add(stream);
        }
    }
}
