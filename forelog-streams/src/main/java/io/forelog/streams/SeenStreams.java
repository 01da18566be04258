package io.forelog.streams;

import static java.util.Objects.requireNonNull;

import io.forelog.LogException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Gives the answers of {@link Liveness} to a reader that meets records in the carrier's order, and seldom takes the table's lock. For one
 * thread at a time.
 */
final class SeenStreams {
    static final int SLOTS = 1 << 11;

    private static final long NONE = -1;

    /** A stream at one moment, or without a state one that was dropped. It holds for as long as no record of it goes. */
    private static final class Seen {
        final long number;
        final @Nullable StreamState state;
        final int version;
        final long first;
        final long next;
        final Cuts cuts;
        final long asOf;

        /** Under the table's lock. */
        Seen(StreamTable table, long number) {
            this.number = number;
            this.state = table.numbered(number);
            this.version = state == null ? 0 : state.version();
            this.first = state == null ? 0 : state.first;
            this.next = state == null ? 0 : state.next;
            this.cuts = state == null ? Cuts.NONE : state.cuts;
            this.asOf = table.position;
        }

        boolean holdsFor(long stream, long position) {
            return number == stream && position < asOf && (state == null || state.version() == version);
        }
    }

    private final StreamTable table;
    private final Liveness liveness;
    private final @Nullable Seen[] seen = new Seen[SLOTS];

    /**
     * In its slot, the number of each stream whose further records are all alive, while the table's count of versions stays. Only a
     * cut can take a record and leave an earlier one. Unlike the objects, this stays in the processor's cache as records flow through.
     */
    private final long[] whole = new long[SLOTS];

    private long versions = NONE;

    SeenStreams(StreamTable table, StoredPages pages) {
        this.table = table;
        this.liveness = new Liveness(table, pages);
    }

    private static int slotOf(long stream) {
        return (int) stream & (SLOTS - 1);
    }

    /** For a record of a stream, which the table has come past. */
    boolean isAlive(Label label, long position) throws LogException {
        return (whole[slotOf(label.stream)] == label.stream && versions == table.totals.versions)
                || lookUp(label, position);
    }

    private boolean lookUp(Label label, long position) throws LogException {
        long now = table.totals.versions;
        if (now != versions) {
            versions = now;
            Arrays.fill(whole, NONE);
        }
        int slot = slotOf(label.stream);
        whole[slot] = NONE;
        Seen stream = seen[slot];
        if (stream == null || !stream.holdsFor(label.stream, position)) {
            stream = table.read(() -> new Seen(table, label.stream));
            seen[slot] = stream;
        }
        if (label.sequence < stream.first || label.sequence >= stream.next) {
            return false;
        }
        long cut = stream.cuts.lowestSince(position);
        if (cut == Long.MAX_VALUE) {
            whole[slot] = label.stream;
        }
        return cut > label.sequence
                || (stream.cuts.certainSince(position) > label.sequence && liveness.isAlive(label, position));
    }

    /** Of the last record, which was alive. */
    String nameOf(long stream) {
        return requireNonNull(requireNonNull(seen[slotOf(stream)]).state).name;
    }
}
