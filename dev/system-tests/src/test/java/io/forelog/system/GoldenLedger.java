package io.forelog.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.Header;
import io.forelog.LogBatch;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;

/** Makes up the records of one log or stream, and keeps what it should hold, without asking the log. */
final class GoldenLedger {
    @SuppressWarnings("ArrayRecordComponent")
    private record Row(long timestamp, byte[] key, byte[] value, List<Header> headers) {
        Row(long timestamp, byte[] key, byte[] value) {
            this(timestamp, key, value, List.of());
        }
    }

    private static final List<Header> HEADERS = List.of(
            new Header("träce", new byte[] {0, -1}), new Header("none", null), new Header("träce", new byte[0]));

    /** With the trimmed ones, which an archive keeps. */
    private final NavigableMap<Long, Row> rows = new TreeMap<>();

    /** Cursors, checkpoints and the like, under the names that {@link GoldenFacts} gives them. */
    final Map<String, Object> state = new TreeMap<>();

    long first;
    long next;

    /** Tells a record from the one that had its sequence before. */
    private int cuts;

    /** Keys repeat, timestamps go back and forth, and there are headers, tombstones and empty values. */
    LogBatch batch(int records, int valueBytes) {
        LogBatch batch = new LogBatch();
        for (int i = 0; i < records; i++) {
            byte[] key = next % 5 == 0 ? null : ("key " + next % 7).getBytes(UTF_8);
            byte[] value = next % 11 == 4 && key != null ? null : value(next % 13 == 6 ? 0 : valueBytes);
            add(
                    batch,
                    new Row(
                            next % 97 == 30 ? -next : 1_700_000_000_000L + (next % 9973 - next % 3 * 5) * 1000,
                            key,
                            value,
                            next % 4 == 1 ? HEADERS : List.of()));
        }
        return batch;
    }

    /** Records that take next to no room in a zip. */
    LogBatch tiny(int records) {
        LogBatch batch = new LogBatch();
        for (int i = 0; i < records; i++) {
            add(batch, new Row(next / 100, null, Long.toString(next % 100).getBytes(UTF_8)));
        }
        return batch;
    }

    /** A batch of several frames, whose stored bytes span several sectors under any codec. */
    LogBatch noisy() {
        LogBatch batch = new LogBatch();
        Random random = new Random(next);
        for (int i = 0; i < 4; i++) {
            byte[] noise = new byte[600];
            random.nextBytes(noise);
            add(
                    batch,
                    new Row(
                            1_700_000_000_000L,
                            null,
                            ByteBuffer.allocate(9000).put(noise).array()));
        }
        return batch;
    }

    private void add(LogBatch batch, Row row) {
        batch.add(row.key, row.value, row.timestamp).headers(row.headers);
        rows.put(next++, row);
    }

    private byte[] value(int length) {
        String word = "<" + next + "." + cuts + ">";
        return word.repeat(length / word.length() + 1).substring(0, length).getBytes(UTF_8);
    }

    byte[] valueOf(long sequence) {
        return rows.get(sequence).value;
    }

    /** Like the two after it, this returns its argument, for the same call of the log. */
    long trimBefore(long sequence) {
        first = sequence;
        return sequence;
    }

    long truncateFrom(long sequence) {
        rows.tailMap(sequence).clear();
        next = sequence;
        cuts++;
        return sequence;
    }

    long reset(long sequence) {
        rows.clear();
        return truncateFrom(trimBefore(sequence));
    }

    void lose(long from, long to) {
        rows.subMap(from, to).clear();
    }

    /** Compacts all, and lets the tombstones expire. */
    void compact() {
        Set<ByteBuffer> later = new HashSet<>();
        rows.descendingMap()
                .values()
                .removeIf(row -> row.key != null && (!later.add(ByteBuffer.wrap(row.key)) || row.value == null));
    }

    void describe(GoldenFacts facts, String prefix) {
        facts.put(prefix + "first", first);
        facts.put(prefix + "next", next);
        state.forEach((name, value) -> facts.put(prefix + name, value));
        describeRecords(facts, prefix, first);
    }

    void describeRecords(GoldenFacts facts, String prefix, long from) {
        rows.tailMap(from)
                .forEach((sequence, row) -> facts.put(
                        prefix + "record " + sequence,
                        GoldenFacts.record(row.timestamp, row.key, row.value, row.headers)));
    }
}
