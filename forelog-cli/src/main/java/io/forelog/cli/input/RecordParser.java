package io.forelog.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;

/** Turns lines into records. */
public interface RecordParser {
    /** Writes the line's record to the log. Returns false if the line holds none. */
    boolean write(ByteBuffer line, Destination log) throws IOException;

    /** Drops the blanks around a line, and the byte-order mark that joining two files leaves at its start. */
    static ByteBuffer trim(ByteBuffer line) {
        if (line.remaining() >= 3 && line.slice(line.position(), 3).equals(ByteBuffer.wrap("\uFEFF".getBytes(UTF_8)))) {
            line.position(line.position() + 3);
        }
        while (line.hasRemaining() && isBlank(line.get(line.position()))) {
            line.get();
        }
        while (line.hasRemaining() && isBlank(line.get(line.limit() - 1))) {
            line.limit(line.limit() - 1);
        }
        return line;
    }

    private static boolean isBlank(byte b) {
        return b == ' ' || b == '\t' || b == '\r';
    }

    static byte[] base64(ByteBuffer text, String what) throws Failure {
        try {
            return toArray(Base64.getDecoder().decode(text));
        } catch (IllegalArgumentException e) {
            throw Failure.malformed(what + " is not base64 (" + e.getMessage() + ")");
        }
    }

    static byte[] toArray(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return bytes;
    }

    static void requireWithin(long limit, long bytes) throws Failure {
        if (bytes > limit) {
            throw Failure.malformed("the record is larger than " + Amounts.size(limit) + "; see --batch-limit");
        }
    }
}
