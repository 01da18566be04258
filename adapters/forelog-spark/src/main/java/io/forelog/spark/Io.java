package io.forelog.spark;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Spark's interfaces take no checked exceptions. */
final class Io {
    interface Call<T> {
        T run() throws IOException;
    }

    private Io() {}

    static <T> T call(Call<T> call) {
        try {
            return call.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }
}
