package io.forelog;

import org.jspecify.annotations.Nullable;

/** A sequence is not in the log: it was trimmed, truncated or compacted away, or lies past the end. */
public final class NoSuchRecordException extends LogException {
    private static final long serialVersionUID = 1L;

    /** How far a trim has passed the caller. */
    private final long missedRecords;

    NoSuchRecordException(String message, boolean refused, long missedRecords, @Nullable Throwable cause) {
        super(message, refused, cause);
        this.missedRecords = missedRecords;
    }

    /** {@return if a trim has overtaken a reader or a cursor, how many sequences lie between it and the new start; otherwise 0} */
    public long missedRecords() {
        return missedRecords;
    }
}
