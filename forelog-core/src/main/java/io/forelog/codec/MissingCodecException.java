package io.forelog.codec;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A codec is needed that this JVM does not have. Nothing is wrong with the log. */
public final class MissingCodecException extends IOException {
    private static final long serialVersionUID = 1L;

    MissingCodecException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
