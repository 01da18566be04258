package io.forelog.spark;

import java.io.Serializable;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.stream.Stream;
import org.apache.spark.sql.sources.And;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.GreaterThan;
import org.apache.spark.sql.sources.GreaterThanOrEqual;
import org.apache.spark.sql.sources.In;
import org.apache.spark.sql.sources.LessThan;
import org.apache.spark.sql.sources.LessThanOrEqual;
import org.apache.spark.sql.sources.Or;
import org.jspecify.annotations.Nullable;

/** The sequences, and the timestamps in milliseconds, outside which no row passes a filter. All ends are inclusive. */
record Bounds(long lowestSequence, long highestSequence, long earliest, long latest) implements Serializable {
    static final Bounds ALL = new Bounds(Long.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE);

    static Bounds of(Filter filter) {
        if (filter instanceof EqualTo f) {
            return between(f.attribute(), f.value(), f.value());
        } else if (filter instanceof GreaterThan f) {
            return between(f.attribute(), f.value() instanceof Long n && n < Long.MAX_VALUE ? n + 1 : f.value(), null);
        } else if (filter instanceof GreaterThanOrEqual f) {
            return between(f.attribute(), f.value(), null);
        } else if (filter instanceof LessThan f) {
            return between(f.attribute(), null, f.value() instanceof Long n && n > Long.MIN_VALUE ? n - 1 : f.value());
        } else if (filter instanceof LessThanOrEqual f) {
            return between(f.attribute(), null, f.value());
        } else if (filter instanceof In f) {
            return Stream.of(f.values())
                    .map(value -> between(f.attribute(), value, value))
                    .reduce(Bounds::or)
                    .orElse(ALL);
        } else if (filter instanceof And f) {
            return of(f.left()).and(of(f.right()));
        }
        return filter instanceof Or f ? of(f.left()).or(of(f.right())) : ALL;
    }

    private static Bounds between(String column, @Nullable Object low, @Nullable Object high) {
        return switch (column) {
            case "sequence" ->
                new Bounds(
                        low instanceof Long n ? n : Long.MIN_VALUE,
                        high instanceof Long n ? n : Long.MAX_VALUE,
                        Long.MIN_VALUE,
                        Long.MAX_VALUE);
            case "timestamp" ->
                new Bounds(Long.MIN_VALUE, Long.MAX_VALUE, millis(low, Long.MIN_VALUE), millis(high, Long.MAX_VALUE));
            default -> ALL;
        };
    }

    /** Times far from ours are left to Spark, which shifts old dates and cannot hold every timestamp of a log. */
    private static long millis(@Nullable Object time, long otherwise) {
        long millis = time instanceof Instant instant
                ? instant.toEpochMilli()
                : time instanceof Timestamp stamp ? stamp.getTime() : -1;
        return millis < 0 || millis >= Long.MAX_VALUE / 1000 ? otherwise : millis;
    }

    Bounds and(Bounds other) {
        return new Bounds(
                Math.max(lowestSequence, other.lowestSequence),
                Math.min(highestSequence, other.highestSequence),
                Math.max(earliest, other.earliest),
                Math.min(latest, other.latest));
    }

    private Bounds or(Bounds other) {
        return new Bounds(
                Math.min(lowestSequence, other.lowestSequence),
                Math.max(highestSequence, other.highestSequence),
                Math.min(earliest, other.earliest),
                Math.max(latest, other.latest));
    }
}
