package io.forelog.cli.imports;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Splits a record that Spark's driver has batched: a {@code byte[][]} in Java's serialized form. It is parsed and never
 * deserialized, so a file cannot make this load a class.
 */
final class SparkBatch {
    /** The stream's magic, and the start of an array of the class {@code [[B}. */
    private static final ByteBuffer PREAMBLE = bytes("aced0005 7572 0003 5b5b42 4bfd19156767db37 020000 7870");
    /** The start of an array of the class {@code [B}, with its description and then with a reference to that. */
    private static final ByteBuffer FIRST_ELEMENT = bytes("7572 0002 5b42 acf317f8060854e0 020000 7870");

    private static final ByteBuffer LATER_ELEMENT = bytes("7571 007e0002");
    /** An array that was in the batch before is written as this, and its number. */
    private static final ByteBuffer REFERENCE = bytes("71");

    private static final int FIRST_ELEMENT_NUMBER = 0x7e0003;

    private SparkBatch() {}

    private static ByteBuffer bytes(String hex) {
        return ByteBuffer.wrap(HexFormat.of().parseHex(hex.replace(" ", "")));
    }

    static boolean isBatch(byte[] record) {
        return skip(ByteBuffer.wrap(record), PREAMBLE);
    }

    /** Returns null if the batch is malformed, or holds more than that many bytes. */
    static @Nullable List<byte[]> split(byte[] record, long mostBytes) {
        ByteBuffer in = ByteBuffer.wrap(record).position(PREAMBLE.capacity());
        List<byte[]> values = new ArrayList<>();
        List<byte[]> distinct = new ArrayList<>();
        long left = mostBytes;
        try {
            int count = in.getInt();
            while (values.size() < count && left >= 0) {
                if (skip(in, distinct.isEmpty() ? FIRST_ELEMENT : LATER_ELEMENT)) {
                    int length = in.getInt();
                    Objects.checkFromIndexSize(0, length, in.remaining());
                    distinct.add(new byte[length]);
                    in.get(distinct.get(distinct.size() - 1));
                    values.add(distinct.get(distinct.size() - 1));
                } else if (skip(in, REFERENCE)) {
                    values.add(distinct.get(in.getInt() - FIRST_ELEMENT_NUMBER));
                } else {
                    return null;
                }
                left -= values.get(values.size() - 1).length;
            }
            return count < 0 || left < 0 || in.hasRemaining() ? null : values;
        } catch (BufferUnderflowException | IndexOutOfBoundsException e) {
            return null;
        }
    }

    private static boolean skip(ByteBuffer in, ByteBuffer expected) {
        boolean there = in.remaining() >= expected.capacity()
                && in.slice(in.position(), expected.capacity()).equals(expected);
        in.position(in.position() + (there ? expected.capacity() : 0));
        return there;
    }
}
