package io.forelog;

import io.forelog.format.RecordDecoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One record, copied out of the log. The caller owns its arrays. */
public class StoredRecord {
    private final long sequence;
    private final long timestamp;
    private final byte @Nullable [] key;
    private final byte @Nullable [] value;
    private final List<Header> headers;

    StoredRecord(RecordDecoder record) {
        this.sequence = record.sequence();
        this.timestamp = record.timestamp();
        this.key = record.copyKey();
        this.value = record.copyValue();
        this.headers = Header.allOf(record);
    }

    /**
     * For {@code forelog-streams} alone. It is no part of the API, and may change with any release.
     *
     * @param other whose arrays this takes over
     */
    protected StoredRecord(StoredRecord other) {
        this.sequence = other.sequence;
        this.timestamp = other.timestamp;
        this.key = other.key;
        this.value = other.value;
        this.headers = other.headers;
    }

    /** {@return the record's number in its log} */
    public final long sequence() {
        return sequence;
    }

    /** {@return milliseconds since 1970} */
    public final long timestamp() {
        return timestamp;
    }

    /** {@return the key, or null if the record has none} */
    public final byte @Nullable [] key() {
        return key;
    }

    /** {@return the value, or null for a tombstone} */
    public final byte @Nullable [] value() {
        return value;
    }

    /** {@return the record's headers, in order} */
    public final List<Header> headers() {
        return headers;
    }

    @Override
    public String toString() {
        return "record " + sequence + " (" + (value == null ? "a tombstone" : value.length + " bytes") + ")";
    }
}
