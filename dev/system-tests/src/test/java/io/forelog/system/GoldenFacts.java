package io.forelog.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Forelog;
import io.forelog.Header;
import io.forelog.LogReader;
import io.forelog.LogStats;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.SegmentStats;
import io.forelog.StoredRecord;
import io.forelog.streams.LogStreamView;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogView;
import io.forelog.system.GoldenFiles.Place;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.zip.CRC32C;

/** All that a log holds, as one named fact for each record, cursor, segment and so on. Golden logs store these names and forms. */
final class GoldenFacts {
    /** Starts the name of a fact about the files, which an owner may change. */
    static final String STORED = "stored ";

    /** Starts the name of a fact about what was taken back or lost, which a restore changes. */
    static final String PAST = "past ";

    static final String LOSS_MARK = PAST + "loss";

    private static final int LONGEST_SHOWN = 32;

    /** Few, since a view asks its server several times for each. */
    private static final int LOOKUPS = 3;

    private static final int MIN_LOOKUP_STEP = 20;

    private final Map<String, String> facts = new LinkedHashMap<>();

    static GoldenFacts parse(byte[] text) {
        GoldenFacts parsed = new GoldenFacts();
        new String(text, UTF_8).lines().map(line -> line.split("\t", 2)).forEach(line -> parsed.put(line[0], line[1]));
        return parsed;
    }

    byte[] text() {
        return facts.entrySet().stream()
                .map(fact -> fact.getKey() + "\t" + fact.getValue() + "\n")
                .collect(Collectors.joining())
                .getBytes(UTF_8);
    }

    void put(String name, Object value) {
        facts.put(name, value.toString());
    }

    String get(String name) {
        return facts.get(name);
    }

    boolean is(String name) {
        return Boolean.parseBoolean(get(name));
    }

    /** What the names of a stream's facts start with. Those of a plain log start with nothing. */
    static String prefix(String stream) {
        return "[" + stream + "] ";
    }

    static String record(long timestamp, byte[] key, byte[] value, List<Header> headers) {
        return timestamp + " " + shown(key) + " " + shown(value)
                + headers.stream()
                        .map(header -> " " + header.name() + "=" + shown(header.value()))
                        .collect(Collectors.joining());
    }

    static String shown(byte[] bytes) {
        if (bytes == null) {
            return "none";
        }
        String text = new String(bytes, ISO_8859_1);
        if (bytes.length <= LONGEST_SHOWN && text.chars().allMatch(c -> c >= ' ' && c <= '~')) {
            return "'" + text + "'";
        }
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return bytes.length + "B/" + Long.toHexString(crc.getValue());
    }

    void requireSameAs(GoldenFacts expected, String what, Predicate<String> names) {
        Set<String> all = new LinkedHashSet<>(expected.facts.keySet());
        all.addAll(facts.keySet());
        List<String> differences = all.stream()
                .filter(names)
                .filter(name -> !Objects.equals(get(name), expected.get(name)))
                .map(name -> name + " is " + get(name) + ", and should be " + expected.get(name))
                .limit(20)
                .toList();
        assertThat(differences).as(what).isEmpty();
    }

    static GoldenFacts ofView(Place place, boolean shared, Options options) throws IOException {
        if (shared) {
            try (SharedLogView view = place.sharedView(options)) {
                return of(view);
            }
        }
        try (LogView view = place.view(options)) {
            return of(view);
        }
    }

    static GoldenFacts ofOwner(Place place, boolean shared, Options options) throws IOException {
        if (shared) {
            try (SharedLog log = SharedLog.open(place.location(), options)) {
                return of(log);
            }
        }
        try (Forelog log = Forelog.open(place.location(), options)) {
            return of(log);
        }
    }

    static GoldenFacts of(LogView log) throws IOException {
        GoldenFacts found = new GoldenFacts();
        LogStats stats = log.stats();
        found.addStats(stats);
        found.put("id", log.id());
        found.put("horizon", stats.compactionHorizon());
        found.put("holds", new TreeSet<>(stats.holds().values()));
        log.committedSequence().ifPresent(sequence -> found.put("committed", sequence));
        log.checkpoints().forEach((id, sequence) -> found.put("checkpoint " + id, sequence));
        log.cursors().forEach((name, sequence) -> found.put("cursor " + name, sequence));
        stats.cursors().forEach(cursor -> found.put(PAST + "truncation of " + cursor.name(), cursor.truncated()));
        found.addRecords("", log.firstSequence(), log.nextSequence(), log::reader, log::read, log::sequenceAt);
        return found;
    }

    static GoldenFacts of(SharedLogView shared) throws IOException {
        GoldenFacts found = new GoldenFacts();
        found.addStats(shared.stats().log());
        found.put(LOSS_MARK, shared.lossMarked());
        shared.cursors().forEach((name, position) -> found.put("shared cursor " + name, position));
        for (String name : shared.streams()) {
            LogStreamView stream = shared.stream(name);
            stream.cursors().forEach((cursor, sequence) -> found.put(prefix(name) + "cursor " + cursor, sequence));
            stream.retentionAge().ifPresent(age -> found.put(prefix(name) + "retention", age));
            for (String value : stream.valueNames()) {
                found.put(prefix(name) + "value " + value, shown(stream.get(value)));
            }
            found.addRecords(
                    prefix(name),
                    stream.firstSequence(),
                    stream.nextSequence(),
                    stream::reader,
                    stream::read,
                    stream::sequenceAt);
        }
        return found;
    }

    private void addStats(LogStats stats) {
        put("shared", stats.shared());
        put("owner", stats.ownerName());
        put("encrypted", stats.encrypted());
        put(PAST + "truncations", stats.truncations());
        for (long count = 0; count < Math.min(stats.truncations(), 100); count++) {
            put(PAST + "cut since " + count, stats.lowestCutSince(count).orElseThrow());
        }
        put(STORED + "closed", stats.closedCleanly());
        put(STORED + "epoch", stats.epoch());
        put(STORED + "keys", stats.keyIds());
        put(STORED + "compressed", stats.plainBytes() > stats.bytes());
        put(STORED + "failures", new TreeSet<>(stats.backgroundFailures().keySet()));
        for (SegmentStats segment : stats.segments()) {
            put(
                    STORED + "segment " + segment.id(),
                    List.of(
                            segment.firstSequence(),
                            segment.nextSequence(),
                            segment.compression().name(),
                            segment.keyId().orElse(0),
                            segment.active() ? "active" : segment.bytes() + "/" + segment.plainBytes()));
        }
        // What format 1 lacks is a fact only where it is there.
        if (stats.purgePending()) {
            put(STORED + "purge pending", true);
        }
        stats.archivedLogStart().ifPresent(sequence -> put("start of the log", sequence));
        stats.archive().ifPresent(archive -> {
            put("history", archive.history());
            put("local bytes", archive.localBytes().orElse(-1));
            put(STORED + "history start", archive.historySequence());
            put(STORED + "local start", archive.localSequence());
            put(STORED + "archived", archive.archivedSequence());
            put(STORED + "cut pending", archive.cutPending());
            if (archive.skippedRecords() > 0) {
                put(STORED + "skipped", archive.skippedRecords());
            }
        });
    }

    private interface Call<A, R> {
        R of(A argument) throws IOException;
    }

    /** Reads all records in order, and demands that looking some up by sequence and by time agrees with that. */
    private void addRecords(
            String prefix,
            long first,
            long next,
            Call<Long, LogReader> readerFrom,
            Call<Long, StoredRecord> read,
            Call<Instant, Long> sequenceAt)
            throws IOException {
        record Seen(long sequence, long timestamp) {}
        put(prefix + "first", first);
        put(prefix + "next", next);
        List<Seen> seen = new ArrayList<>();
        try (LogReader reader = readerFrom.of(first)) {
            while (reader.next()) {
                seen.add(new Seen(reader.sequence(), reader.timestamp()));
                put(
                        prefix + "record " + reader.sequence(),
                        record(reader.timestamp(), bytes(reader.key()), bytes(reader.value()), reader.headers()));
            }
        }
        assertThat(seen.stream().map(Seen::sequence).toList()).isSorted().doesNotHaveDuplicates();
        for (int i = seen.size() - MIN_LOOKUP_STEP / 2;
                i >= 0;
                i -= Math.max(MIN_LOOKUP_STEP, 1 + seen.size() / LOOKUPS)) {
            StoredRecord one = read.of(seen.get(i).sequence);
            String name = prefix + "record " + seen.get(i).sequence;
            assertThat(record(one.timestamp(), one.key(), one.value(), one.headers()))
                    .as(name)
                    .isEqualTo(get(name));
            Seen earliest = seen.stream()
                    .filter(other -> other.timestamp >= one.timestamp())
                    .findFirst()
                    .orElseThrow();
            assertThat(sequenceAt.of(Instant.ofEpochMilli(one.timestamp())))
                    .as("the sequence at the time of %s", name)
                    .isEqualTo(earliest.sequence);
        }
    }

    private static byte[] bytes(ByteBuffer buffer) {
        if (buffer == null) {
            return null;
        }
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(buffer.position(), bytes);
        return bytes;
    }
}
