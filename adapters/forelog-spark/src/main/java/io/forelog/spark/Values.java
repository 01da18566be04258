package io.forelog.spark;

import static java.util.Objects.requireNonNull;

import io.forelog.LogReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** A reader's values, each in a buffer of its own. The reader is closed at its end. */
final class Values implements Iterator<ByteBuffer> {
    private final LogReader reader;
    private @Nullable ByteBuffer ahead;
    private boolean ended;

    Values(LogReader reader) {
        this.reader = reader;
    }

    static byte @Nullable [] copy(@Nullable ByteBuffer part) {
        if (part == null) {
            return null;
        }
        byte[] bytes = new byte[part.remaining()];
        part.get(bytes);
        return bytes;
    }

    static long length(byte @Nullable [] part) {
        return part == null ? 0 : part.length;
    }

    @Override
    public boolean hasNext() {
        try {
            if (ahead == null && !ended) {
                ended = !reader.next();
                ahead = ended ? null : ByteBuffer.wrap(requireNonNull(copy(reader.value())));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
        if (ended) {
            reader.close();
        }
        return !ended;
    }

    @Override
    public ByteBuffer next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        ByteBuffer value = requireNonNull(ahead);
        ahead = null;
        return value;
    }
}
