package io.forelog.read;

import io.forelog.format.RecordDecoder;
import java.io.IOException;
import java.util.function.BooleanSupplier;

/** What a reader steps through. For one thread at a time. */
public interface RecordReader extends AutoCloseable {
    boolean next() throws IOException;

    /** After {@link #next()} has found nothing: waits that long for a record, or until it is stopped and unparked. */
    boolean await(long nanos, BooleanSupplier stopped) throws IOException, InterruptedException;

    /** The current record. It is always the same object. */
    RecordDecoder record();

    /** Ends the range there, if it does not end earlier. */
    default void endAt(long sequence) {
        throw notForward();
    }

    /** How many truncations there had been when this last looked. */
    default long truncations() {
        throw notForward();
    }

    static IllegalArgumentException notForward() {
        return new IllegalArgumentException("that needs a forward reader of a log");
    }

    @Override
    void close();
}
