package io.forelog;

import org.jspecify.annotations.Nullable;

/** A key is missing, wrong or malformed; the message names its id. The log is not damaged, and the right key reads it. */
public final class LogKeyException extends LogException {
    private static final long serialVersionUID = 1L;

    LogKeyException(String message, boolean refused, @Nullable Throwable cause) {
        super(message, refused, cause);
    }
}
