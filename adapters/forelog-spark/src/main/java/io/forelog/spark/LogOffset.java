package io.forelog.spark;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.read.streaming.Offset;

/** How far a streaming query has come in one log. Spark keeps its JSON in the checkpoint, so the form must not change. */
final class LogOffset extends Offset {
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

    static LogOffset of(JsonNode json) {
        if (!Stream.of("origin", "sequence", "truncations")
                .allMatch(field -> json.path(field).isIntegralNumber())) {
            throw new IllegalArgumentException("the checkpoint has an offset that is not Forelog's: " + json);
        }
        return new LogOffset(
                UUID.fromString(json.path("log").asText()),
                json.path("origin").asLong(),
                json.path("sequence").asLong(),
                json.path("truncations").asLong());
    }

    /** Where the query stood before it had read anything of this log. */
    LogOffset atOrigin() {
        return new LogOffset(log, origin, origin, truncations);
    }

    @Override
    public String json() {
        return "{\"log\":\"" + log + "\",\"origin\":" + origin + ",\"sequence\":" + sequence + ",\"truncations\":"
                + truncations + "}";
    }
}
