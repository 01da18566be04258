package io.forelog.flink;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A record on its way from the thread that reads to the one that emits.
 *
 * @param log the id of the log that it is from
 * @param truncations that log's count of them when it was read
 */
@SuppressWarnings("ArrayRecordComponent")
record Fetched(
        UUID log, long truncations, long sequence, long timestamp, byte @Nullable [] key, byte @Nullable [] value) {
    long bytes() {
        return (key == null ? 0L : key.length) + (value == null ? 0 : value.length);
    }
}
