package io.forelog.spark;

import io.forelog.LogStats;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.storage.support.Names;
import java.io.IOException;
import java.io.Serializable;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/**
 * The options of a read.
 *
 * @param start a sequence, or {@link #EARLIEST} or {@link #LATEST}
 * @param minPartitions 0 if it is left to the size of the data and the cluster
 */
record ReadOptions(
        String location,
        long start,
        boolean committed,
        boolean failOnDataLoss,
        long maxRecordsPerTrigger,
        int minPartitions,
        @Nullable String cursor)
        implements Serializable {
    static final long EARLIEST = -2;
    static final long LATEST = -1;

    static ReadOptions of(CaseInsensitiveStringMap given) {
        String path = given.getOrDefault("path", "");
        if (path.isEmpty()) {
            throw new IllegalArgumentException("Forelog reads one log: give its location to load()");
        }
        String start = given.getOrDefault("startingSequence", "earliest");
        return new ReadOptions(
                Names.absolute(path),
                start.equalsIgnoreCase("earliest")
                        ? EARLIEST
                        : start.equalsIgnoreCase("latest") ? LATEST : number(given, "startingSequence", 0, 0),
                flag(given, "committed", false),
                flag(given, "failOnDataLoss", true),
                number(given, "maxRecordsPerTrigger", 1, Long.MAX_VALUE),
                (int) Math.min(100_000, number(given, "minPartitions", 1, 0)),
                given.get("cursor"));
    }

    private static long number(CaseInsensitiveStringMap given, String name, long least, long otherwise) {
        String text = given.get(name);
        if (text != null && (!text.strip().matches("[0-9]{1,18}") || Long.parseLong(text.strip()) < least)) {
            throw new IllegalArgumentException(
                    "the option " + name + " cannot be '" + text + "'. It is a whole number from " + least);
        }
        return text == null ? otherwise : Long.parseLong(text.strip());
    }

    private static boolean flag(CaseInsensitiveStringMap given, String name, boolean otherwise) {
        String text = given.getOrDefault(name, Boolean.toString(otherwise)).strip();
        if (!text.matches("(?i)true|false")) {
            throw new IllegalArgumentException("the option " + name + " cannot be '" + text + "'. It is true or false");
        }
        return Boolean.parseBoolean(text);
    }

    Options forLog() {
        return Views.options(SparkEnv.get().conf(), location);
    }

    /** Where a read of the log as it is now ends. */
    long end(LogView view, LogStats stats) throws IOException {
        long durable = stats.damage().isPresent() ? view.nextSequence() : stats.nextSequence();
        return committed ? Math.min(durable, view.committedSequence().orElse(0)) : durable;
    }

    /** Fails the query, or warns if that is allowed. */
    void lose(String what) {
        if (failOnDataLoss) {
            throw new IllegalStateException(
                    location + ": " + what + ". To go on all the same, set the option failOnDataLoss to false.");
        }
        System.getLogger("io.forelog").log(System.Logger.Level.WARNING, location + ": " + what);
    }

    /** Returns the first sequence from that one on that the log still has. */
    long skipTrimmed(long from, long firstSequence) {
        if (from < firstSequence) {
            lose("the records from " + from + " to " + (firstSequence - 1) + " were trimmed before they were read");
        }
        return Math.max(from, firstSequence);
    }
}
