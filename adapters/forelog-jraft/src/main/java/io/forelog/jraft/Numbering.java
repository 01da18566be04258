package io.forelog.jraft;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which sequences of a stream hold which indexes. They are equal unless a caller has jumped ahead in a log that was not empty, which JRaft's
 * interface allows and a stream does not. Immutable.
 *
 * @param first the stream's range
 * @param jumps in order
 */
record Numbering(long first, long next, List<Jump> jumps) {
    /** From this sequence on, indexes count from that one. */
    record Jump(long sequence, long index) {}

    static Numbering startingAt(long index) {
        return new Numbering(index, index, List.of());
    }

    static Numbering decode(long first, long next, byte @Nullable [] stored) {
        List<Jump> jumps = new ArrayList<>();
        for (ByteBuffer in = ByteBuffer.wrap(stored == null ? new byte[0] : stored); in.hasRemaining(); ) {
            jumps.add(new Jump(in.getLong(), in.getLong()));
        }
        return new Numbering(first, next, List.copyOf(jumps));
    }

    byte[] encodeJumps() {
        ByteBuffer out = ByteBuffer.allocate(2 * Long.BYTES * jumps.size());
        jumps.forEach(jump -> out.putLong(jump.sequence).putLong(jump.index));
        return out.array();
    }

    boolean isEmpty() {
        return first == next;
    }

    long indexOf(long sequence) {
        long index = sequence;
        for (Jump jump : jumps) {
            index = jump.sequence <= sequence ? jump.index + sequence - jump.sequence : index;
        }
        return index;
    }

    /** The sequence of the first entry with that index or a higher one, or else the end. */
    long sequenceFrom(long index) {
        long sequence = index;
        for (Jump jump : jumps) {
            if (sequence >= jump.sequence) {
                sequence = jump.sequence + Math.max(0, index - jump.index);
            }
        }
        return Math.max(first, Math.min(next, sequence));
    }

    boolean has(long index) {
        long sequence = sequenceFrom(index);
        return sequence < next && indexOf(sequence) == index;
    }

    /** With one more entry, whose index is above all others. */
    Numbering with(long index) {
        return new Numbering(
                first,
                next + 1,
                index == indexOf(next)
                        ? jumps
                        : Stream.concat(jumps.stream(), Stream.of(new Jump(next, index)))
                                .toList());
    }

    /** With a part of the range, which is not empty. */
    Numbering keeping(long from, long to) {
        List<Jump> kept = new ArrayList<>();
        if (indexOf(from) != from) {
            kept.add(new Jump(from, indexOf(from)));
        }
        jumps.stream()
                .filter(jump -> jump.sequence > from && jump.sequence < to)
                .forEach(kept::add);
        return new Numbering(from, to, List.copyOf(kept));
    }
}
