package io.forelog.streams;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.LogException;
import io.forelog.LogReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What a shared log should hold, in plain collections. */
final class Model {
    /** Each record is its sequence, key and value as text. */
    record Content(long first, long next, List<String> records, Map<String, String> values) {
        static final Content EMPTY = new Content(0, 0, List.of(), Map.of());
    }

    final NavigableMap<String, Content> streams = new TreeMap<>();

    Model copy() {
        Model copy = new Model();
        copy.streams.putAll(streams);
        return copy;
    }

    Content of(String stream) {
        return streams.getOrDefault(stream, Content.EMPTY);
    }

    String add(String stream, String key, String value) {
        Content before = of(stream);
        List<String> records = new ArrayList<>(before.records);
        records.add(describe(before.next, key, value));
        streams.put(stream, new Content(before.first, before.next + 1, records, before.values));
        return records.get(records.size() - 1);
    }

    /** The range must lie within the stream's. */
    void keep(String stream, long first, long next) {
        streams.computeIfPresent(
                stream,
                (name, before) -> new Content(
                        first,
                        next,
                        before.records.subList((int) (first - before.first), (int) (next - before.first)),
                        before.values));
    }

    void reset(String stream, long sequence) {
        streams.put(stream, new Content(sequence, sequence, List.of(), of(stream).values));
    }

    /** Null removes it. */
    void put(String stream, String name, String value) {
        if (value != null || streams.containsKey(stream)) {
            Content before = of(stream);
            Map<String, String> values = new TreeMap<>(before.values);
            values.compute(name, (same, old) -> value);
            streams.put(stream, new Content(before.first, before.next, before.records, values));
        }
    }

    static String describe(long sequence, String key, String value) {
        return sequence + ":" + key + "=" + value;
    }

    static String describe(LogReader reader) {
        return describe(reader.sequence(), text(reader.key()), text(reader.value()));
    }

    private static String text(ByteBuffer bytes) {
        return bytes == null ? null : UTF_8.decode(bytes).toString();
    }

    /** Reads all that a log holds. */
    static NavigableMap<String, Content> contentOf(SharedLogView log) throws LogException {
        NavigableMap<String, Content> found = new TreeMap<>();
        for (String name : log.streams()) {
            found.put(name, contentOf(log.stream(name)));
        }
        return found;
    }

    static Content contentOf(LogStreamView stream) throws LogException {
        List<String> records = new ArrayList<>();
        try (LogReader reader = stream.reader(stream.firstSequence())) {
            while (reader.next()) {
                records.add(describe(reader));
            }
        }
        Map<String, String> values = new TreeMap<>();
        for (String name : stream.valueNames()) {
            values.put(name, new String(stream.get(name), UTF_8));
        }
        return new Content(stream.firstSequence(), stream.nextSequence(), records, values);
    }
}
