package io.forelog.cli.output;

import io.forelog.CorruptLogException;
import io.forelog.FencedException;
import io.forelog.LogFullException;
import io.forelog.LogKeyException;
import io.forelog.LogLockedException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/** A reason to stop, in words for the user and with its exit code. */
public final class Failure extends IOException {
    public static final int OTHER = 1;
    public static final int USAGE = 2;
    public static final int DAMAGE = 3;
    static final int LOCKED = 4;
    static final int FULL = 5;
    static final int KEY = 6;
    public static final int INTERRUPTED = 130;

    private static final long serialVersionUID = 1L;

    private final int exitCode;

    public Failure(int exitCode, String message) {
        this(exitCode, message, null);
    }

    public Failure(int exitCode, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.exitCode = exitCode;
    }

    public static Failure malformed(String what) {
        return new Failure(USAGE, what);
    }

    public static int exitCode(Throwable error) {
        if (error instanceof Failure failure) {
            return failure.exitCode;
        } else if (error instanceof IllegalArgumentException) {
            return USAGE;
        } else if (error instanceof CorruptLogException) {
            return DAMAGE;
        } else if (error instanceof LogLockedException || error instanceof FencedException) {
            return LOCKED;
        } else if (error instanceof LogKeyException) {
            return KEY;
        }
        return error instanceof LogFullException ? FULL : OTHER;
    }

    public static String describe(Throwable error) {
        if (error instanceof OutOfMemoryError) {
            return "out of memory. A large record needs several times its size: raise -Xmx in FORELOG_OPTS.";
        } else if (error instanceof InvalidPathException) {
            return error.getMessage() + ". Names beyond ASCII need a UTF-8 locale, such as LC_ALL=C.UTF-8.";
        } else if (error instanceof NoSuchFileException) {
            return error.getMessage() + ": no such file.";
        } else if (error instanceof AccessDeniedException) {
            return error.getMessage() + ": permission denied.";
        }
        boolean expected = error instanceof IOException || error instanceof IllegalArgumentException;
        return expected && error.getMessage() != null ? error.getMessage() : error + " (--verbose shows where)";
    }
}
