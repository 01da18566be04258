package io.forelog.spark;

import io.forelog.Compression;
import io.forelog.storage.support.ByteSizes;
import io.forelog.storage.support.Names;
import io.forelog.storage.support.Spelling;
import io.forelog.storage.support.TimeSpans;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** The options of a read or a write, as they were typed. */
record GivenOptions(CaseInsensitiveStringMap given) {
    /** Spark passes these on, though they are its own. */
    private static final Set<String> OF_SPARK = Set.of("path", "paths", "checkpointLocation", "queryName");

    static GivenOptions of(Map<String, String> ofTable, Map<String, String> ofQuery) {
        Map<String, String> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        all.putAll(ofTable);
        all.putAll(ofQuery);
        return new GivenOptions(new CaseInsensitiveStringMap(all));
    }

    String location() {
        String path = given.getOrDefault("path", "");
        if (path.isEmpty()) {
            throw new IllegalArgumentException(
                    "Forelog takes one log or root: give its location to load(), save() or start()");
        }
        return Names.absolute(path);
    }

    @Nullable
    String text(String name) {
        return given.get(name);
    }

    long number(String name, long least, long otherwise) {
        String text = given.get(name);
        if (text != null && (!text.strip().matches("[0-9]{1,18}") || Long.parseLong(text.strip()) < least)) {
            throw wrong(name, "a whole number from " + least);
        }
        return text == null ? otherwise : Long.parseLong(text.strip());
    }

    boolean flag(String name, boolean otherwise) {
        String text = given.getOrDefault(name, Boolean.toString(otherwise)).strip();
        if (!text.matches("(?i)true|false")) {
            throw wrong(name, "true or false");
        }
        return Boolean.parseBoolean(text);
    }

    long size(String name, long otherwise) {
        String text = given.get(name);
        return text == null
                ? otherwise
                : ByteSizes.parse(text).orElseThrow(() -> wrong(name, "a size like 4096, 64m or 1.5GiB"));
    }

    Duration time(String name, Duration otherwise) {
        String text = given.get(name);
        return text == null
                ? otherwise
                : TimeSpans.parse(text).orElseThrow(() -> wrong(name, "a time like 30s, 15m or 7d"));
    }

    Compression compression() {
        String text = given.getOrDefault("compression", "none").strip().toUpperCase(Locale.ROOT);
        return Stream.of(Compression.values())
                .filter(codec -> codec.name().equals(text))
                .findAny()
                .orElseThrow(() -> wrong("compression", "none, deflate, lz4 or zstd"));
    }

    KeySettings keys() {
        return KeySettings.of(this::text);
    }

    private IllegalArgumentException wrong(String name, String form) {
        return new IllegalArgumentException(
                "the option " + name + " cannot be '" + given.get(name) + "'. It is " + form);
    }

    /** They are no error, since programs that have them must go on working. */
    void warnOfOthersThan(Set<String> known) {
        for (String name : given.asCaseSensitiveMap().keySet()) {
            if (Stream.concat(known.stream(), OF_SPARK.stream()).noneMatch(name::equalsIgnoreCase)) {
                Warnings.say(location() + ": Forelog has no option '" + name
                        + "' here, so it is ignored. The nearest is " + Spelling.nearest(name, known));
            }
        }
    }
}
