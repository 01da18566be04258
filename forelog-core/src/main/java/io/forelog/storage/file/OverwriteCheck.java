package io.forelog.storage.file;

import io.forelog.storage.support.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how two flushes began, to notice when an older copy is written over an open file: the last flush, and the
 * one that was last at the check before. Thread-safe.
 */
public final class OverwriteCheck {
    private record Print(long position, long bytes) {}

    private volatile @Nullable Print last;
    private volatile @Nullable Print checked;

    /** Notes a flush that is written, and its first eight bytes. */
    public void note(long position, long bytes) {
        last = new Print(position, bytes);
    }

    /** The first eight bytes of a flush, or 0 if it is shorter. */
    public static long startOf(ByteBuffer frames) {
        return frames.remaining() < Long.BYTES ? 0 : frames.getLong(frames.position());
    }

    public boolean areIn(ByteSource file) throws IOException {
        Print before = checked;
        Print now = last;
        checked = now;
        return isIn(file, before) && isIn(file, now);
    }

    private static boolean isIn(ByteSource file, @Nullable Print print) throws IOException {
        if (print == null || print.bytes == 0) {
            return true;
        }
        ByteBuffer found = ByteBuffer.allocate(Long.BYTES);
        file.read(print.position, found);
        return found.getLong(0) == print.bytes;
    }
}
