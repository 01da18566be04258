package io.forelog.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.LogReader;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;

/** Prints values as text or base64, each after some fields and tabs, and says so once when that cannot show a record as it is. */
public final class ValuePrinter implements RecordPrinter {
    private final StandardStreams streams;
    private final OutputStream out;
    private final boolean base64;
    private final List<Field> fields;

    /** A multiple of three, so that pieces of base64 join up. */
    private final byte[] piece = new byte[3 << 12];

    private boolean warned;

    public ValuePrinter(StandardStreams streams, boolean base64, List<Field> fields) {
        this.fields = fields;
        this.streams = streams;
        this.out = new BufferedOutputStream(streams.out(), BUFFER_BYTES);
        this.base64 = base64;
    }

    @Override
    public void print(LogReader record) throws IOException {
        for (Field field : fields) {
            out.write(field.of(record, base64).getBytes(UTF_8));
            out.write('\t');
        }
        ByteBuffer value = record.value();
        if (value == null) {
            warn(record, "is a tombstone, and is printed as a blank line");
        } else if (!base64 && streams.outIsTerminal()) {
            out.write(Escapes.text(value).getBytes(UTF_8));
        } else {
            while (value.hasRemaining()) {
                int length = Math.min(piece.length, value.remaining());
                value.get(piece, 0, length);
                printPiece(record, length);
            }
        }
        out.write('\n');
    }

    private void printPiece(LogReader record, int length) throws IOException {
        if (base64) {
            out.write(Base64.getEncoder().encode(Arrays.copyOf(piece, length)));
            return;
        }
        for (int i = 0; i < length && !warned; i++) {
            if (piece[i] == '\n') {
                warn(record, "has a line break, and takes more than one line");
            }
        }
        out.write(piece, 0, length);
    }

    private void warn(LogReader record, String what) {
        if (!warned) {
            warned = true;
            streams.say("forelog: record " + record.sequence() + " " + what + ". --format jsonl shows all exactly.");
        }
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }
}
