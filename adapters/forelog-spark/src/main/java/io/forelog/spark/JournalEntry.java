package io.forelog.spark;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One record of the sink's {@link Journal}. Each has the whole state, so only the last is kept.
 *
 * <p>Version 1 is, as {@link DataOutputStream} writes them: the version and the phase's name; a count, and each query's id
 * and epoch; a count, and the fields of each {@link PartEnd}.
 *
 * @param epochs the last micro-batch that was decided for each query, the most recent query last
 * @param ends what is to be committed, once it is decided
 */
record JournalEntry(Phase phase, Map<String, Long> epochs, List<PartEnd> ends) {
    static final JournalEntry NONE = new JournalEntry(Phase.DONE, Map.of(), List.of());

    private static final int VERSION = 1;
    private static final int MOST_QUERIES = 1000;

    enum Phase {
        OPEN,
        CLOSED,
        DECIDED,
        DONE
    }

    JournalEntry in(Phase next) {
        return new JournalEntry(next, epochs, List.of());
    }

    /** A batch write has no query to remember. */
    JournalEntry decided(@Nullable String query, long epoch, List<PartEnd> written) {
        Map<String, Long> next = new LinkedHashMap<>(epochs);
        if (query != null) {
            next.remove(query);
            next.put(query, epoch);
        }
        if (next.size() > MOST_QUERIES) {
            next.remove(next.keySet().iterator().next());
        }
        return new JournalEntry(Phase.DECIDED, next, written);
    }

    byte[] encode() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(VERSION);
        out.writeUTF(phase.name());
        out.writeInt(epochs.size());
        for (Map.Entry<String, Long> query : epochs.entrySet()) {
            out.writeUTF(query.getKey());
            out.writeLong(query.getValue());
        }
        out.writeInt(ends.size());
        for (PartEnd end : ends) {
            out.writeUTF(end.name);
            out.writeUTF(end.logId);
            out.writeLong(end.epoch);
            out.writeLong(end.truncations);
            out.writeLong(end.sequence);
        }
        return bytes.toByteArray();
    }

    static JournalEntry decode(byte[] bytes) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        if (bytes.length < Integer.BYTES || in.readInt() != VERSION) {
            throw new IOException("the sink's journal is not one, or needs a later release of Forelog");
        }
        Phase phase = Phase.valueOf(in.readUTF());
        Map<String, Long> epochs = new LinkedHashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            epochs.put(in.readUTF(), in.readLong());
        }
        List<PartEnd> ends = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            ends.add(new PartEnd(in.readUTF(), in.readUTF(), in.readLong(), in.readLong(), in.readLong()));
        }
        return new JournalEntry(phase, epochs, ends);
    }
}
