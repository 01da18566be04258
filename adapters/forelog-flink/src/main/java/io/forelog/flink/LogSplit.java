package io.forelog.flink;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.UUID;
import org.apache.flink.api.connector.source.SourceSplit;

/** One log of a source, and how far it has been read. It is public for Flink alone. */
public final class LogSplit implements SourceSplit {
    /** For a position: wherever the log starts when it is first read. */
    static final long START = -1;

    final String name;
    final UUID id;
    final long position;

    /** The log's count of them when the position was reached. */
    final long truncations;

    /** {@code Long.MAX_VALUE} if the log is followed. */
    final long end;

    LogSplit(String name, UUID id, long position, long truncations, long end) {
        this.name = name;
        this.id = id;
        this.position = position;
        this.truncations = truncations;
        this.end = end;
    }

    @Override
    public String splitId() {
        return name.isEmpty() ? "." : name;
    }

    @Override
    public String toString() {
        return splitId() + " at " + position;
    }

    void write(DataOutputStream out) throws IOException {
        out.writeUTF(name);
        for (long number :
                new long[] {id.getMostSignificantBits(), id.getLeastSignificantBits(), position, truncations, end}) {
            out.writeLong(number);
        }
    }

    static LogSplit read(DataInputStream in) throws IOException {
        return new LogSplit(
                in.readUTF(), new UUID(in.readLong(), in.readLong()), in.readLong(), in.readLong(), in.readLong());
    }

    /** Version 1 is: the name in modified UTF-8, the log's id, position, truncations and end. */
    static final class Serializer extends FirstVersion<LogSplit> {
        @Override
        void write(LogSplit split, DataOutputStream out) throws IOException {
            split.write(out);
        }

        @Override
        LogSplit read(DataInputStream in) throws IOException {
            return LogSplit.read(in);
        }
    }
}
