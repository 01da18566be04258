package io.forelog;

import java.util.List;

/**
 * Takes the batches of {@link LogView#consume}.
 *
 * @param <E> what it may throw
 */
@FunctionalInterface
public interface BatchHandler<E extends Exception> {
    /**
     * Handles some records. When this returns, the cursor is saved past them, so their effect must be safe by then.
     *
     * @param records at least one, in order. The handler may keep them
     * @throws E to end the loop. The cursor then stays before these records
     */
    void handle(List<StoredRecord> records) throws E;
}
