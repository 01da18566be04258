package io.forelog.cli.imports;

import io.forelog.LogBatch;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads one file of Spark's or Malhar's log: a run of records, each a big-endian length of four bytes and that many
 * bytes. There is no checksum, so after anything doubtful the rest of the file cannot be told from noise, and is left out.
 */
public final class PartReader implements Closeable {
    /** Zero is a valid length. This many in a row are more likely a page that never got to the disk. */
    private static final int ZERO_RUN_RECORDS = 8;

    private static final int CHUNK_BYTES = 256 << 10;
    private static final byte[] EMPTY = new byte[0];

    public record Rules(boolean unbatch, boolean keepZeros, long mostRecordBytes) {}

    /** What that many bytes of the file hold. */
    public record Chunk(LogBatch records, List<Finding> findings, long bytes) {}

    private final ForeignLog.Part part;
    private final Rules rules;
    private final DataInputStream in;
    private long position;
    /** The length of the record at the position, if it has been read. */
    private int length = -1;

    private boolean warnedOfPlainRecords;

    PartReader(ForeignLog.Part part, Rules rules) throws IOException {
        this.part = part;
        this.rules = rules;
        this.in = new DataInputStream(new BufferedInputStream(Files.newInputStream(part.path()), 64 << 10));
    }

    boolean hasNext() {
        return position < part.bytes();
    }

    /** Whether the next chunk is one large record. */
    boolean isNextLarge() {
        return length > CHUNK_BYTES;
    }

    Chunk next() throws IOException {
        long start = position;
        LogBatch records = new LogBatch();
        List<Finding> findings = new ArrayList<>();
        try {
            while (hasNext()) {
                boolean fresh = length < 0;
                Finding end = fresh ? readLength() : null;
                if (end != null) {
                    findings.add(end);
                    position = part.bytes();
                } else if ((fresh && isNextLarge())
                        || (position > start
                                && position - start + length > Math.min(CHUNK_BYTES, rules.mostRecordBytes))) {
                    break;
                } else {
                    readRecord(records, findings);
                }
            }
        } catch (EOFException e) {
            throw new IOException(part.path() + " got shorter while it was read.", e);
        }
        return new Chunk(records, findings, position - start);
    }

    /** Returns what ends the file here, if anything does. */
    private @Nullable Finding readLength() throws IOException {
        long left = part.bytes() - position - Integer.BYTES;
        if (left < 0) {
            return rest(false, "ends within a length");
        }
        int found = in.readInt();
        if (found < 0 || (found > rules.mostRecordBytes && found > left)) {
            return rest(true, "has the impossible length " + found);
        } else if (found > left) {
            return rest(false, "ends within a record of " + found + " bytes");
        } else if (found > rules.mostRecordBytes) {
            throw new IOException(at("has a record of " + found + " bytes") + ", which is past --batch-limit.");
        } else if (found == 0 && !rules.keepZeros && zerosFollow()) {
            return rest(true, "has a run of zeros (if those are empty records, use --keep-zeros)");
        }
        length = found;
        return null;
    }

    private boolean zerosFollow() throws IOException {
        byte[] zeros = new byte[(ZERO_RUN_RECORDS - 1) * Integer.BYTES];
        in.mark(zeros.length);
        boolean follow = Arrays.equals(in.readNBytes(zeros.length), zeros);
        in.reset();
        return follow;
    }

    private void readRecord(LogBatch records, List<Finding> findings) throws IOException {
        byte[] value = length == 0 ? EMPTY : new byte[length];
        in.readFully(value);
        List<byte[]> values = List.of(value);
        if (rules.unbatch && SparkBatch.isBatch(value)) {
            values = SparkBatch.split(value, rules.mostRecordBytes);
        } else if (rules.unbatch && !warnedOfPlainRecords) {
            warnedOfPlainRecords = true;
            findings.add(
                    new Finding(false, at("has a record that is no batch") + ". Such records are kept as they are"));
        }
        if (values == null) {
            findings.add(new Finding(true, at("has a batch that cannot be split") + ". It was left out"));
        } else {
            values.forEach(each -> records.add(null, each, part.timestamp()));
        }
        position += (long) Integer.BYTES + length;
        length = -1;
    }

    private String at(String what) {
        return part.path().getFileName() + ", at byte " + position + ", " + what;
    }

    private Finding rest(boolean isDamage, String what) {
        return new Finding(
                isDamage,
                (isDamage ? "" : "short tail: ") + at(what) + ". Its last " + (part.bytes() - position)
                        + " bytes were left out");
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
