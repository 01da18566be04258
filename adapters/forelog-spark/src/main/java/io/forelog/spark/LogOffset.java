package io.forelog.spark;

import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.connector.read.streaming.Offset;

/** How far a streaming query has come. Spark keeps its JSON in the checkpoint, so the form must not change. */
final class LogOffset extends Offset {
    private static final Pattern JSON = Pattern.compile(
            "\\{\"log\":\"([0-9a-f-]{36})\",\"origin\":([0-9]+),\"sequence\":([0-9]+),\"truncations\":([0-9]+)}");

    final UUID log;
    /** Where the query began. With it a first batch that is run again starts where it did before. */
    final long origin;

    final long sequence;
    final long truncations;

    LogOffset(UUID log, long origin, long sequence, long truncations) {
        this.log = log;
        this.origin = origin;
        this.sequence = sequence;
        this.truncations = truncations;
    }

    static LogOffset parse(String json) {
        Matcher fields = JSON.matcher(json.replaceAll("\\s", ""));
        if (!fields.matches()) {
            throw new IllegalArgumentException("the checkpoint has an offset that is not Forelog's: " + json);
        }
        return new LogOffset(
                UUID.fromString(fields.group(1)),
                Long.parseLong(fields.group(2)),
                Long.parseLong(fields.group(3)),
                Long.parseLong(fields.group(4)));
    }

    @Override
    public String json() {
        return "{\"log\":\"" + log + "\",\"origin\":" + origin + ",\"sequence\":" + sequence + ",\"truncations\":"
                + truncations + "}";
    }
}
