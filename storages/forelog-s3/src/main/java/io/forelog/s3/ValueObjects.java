package io.forelog.s3;

import io.forelog.storage.Versioned;
import io.forelog.storage.support.WriteHistory;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The manifest and the cursors: one object each, replaced by {@code If-Match}. */
final class ValueObjects {
    /** For a write of ours that has been replaced already. No object has this tag. */
    static final String NO_ETAG = "\"00000000000000000000000000000000\"";

    private final Bucket bucket;

    ValueObjects(Bucket bucket) {
        this.bucket = bucket;
    }

    @Nullable
    Versioned load(String name, @Nullable Versioned known) throws IOException {
        String knownEtag = known == null ? null : WriteHistory.tagOf(known);
        Bucket.Content found = bucket.get(Keys.VALUES + name, knownEtag);
        if (found == null) {
            return null;
        }
        return found.etag().equals(knownEtag) ? known : WriteHistory.decode(name, found.bytes(), found.etag());
    }

    @Nullable
    Versioned swap(String name, @Nullable Versioned expected, byte[] next) throws IOException {
        WriteHistory own = WriteHistory.of(expected).next();
        Bucket.Put put = bucket.put(
                Keys.VALUES + name, expected == null ? null : WriteHistory.tagOf(expected), own.encode(next));
        if (put.etag() != null) {
            return own.versioned(next, put.etag());
        }
        Versioned found = put.repeated() ? load(name, null) : null;
        if (found == null || !own.tookEffect(WriteHistory.of(found))) {
            return null;
        }
        return WriteHistory.of(found).equals(own) ? found : own.versioned(next, NO_ETAG);
    }

    List<byte[]> badCopies(String name) throws IOException {
        Bucket.Content found = bucket.get(Keys.VALUES + name, null);
        return found == null || WriteHistory.isWhole(found.bytes()) ? List.of() : List.of(found.bytes());
    }

    List<String> names() throws IOException {
        return bucket.list(Keys.VALUES).keySet().stream().filter(Keys::isValue).toList();
    }

    void remove(String name) throws IOException {
        bucket.delete(List.of(Keys.VALUES + name));
    }
}
