package io.forelog.flink;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.UUID;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Version 1 is: root and name in modified UTF-8, the log's id, the sequence, the truncations. Savepoints keep it for good. */
final class LogEndSerializer implements SimpleVersionedSerializer<LogEnd> {
    @Override
    public int getVersion() {
        return 1;
    }

    @Override
    public byte[] serialize(LogEnd end) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeUTF(end.root);
        out.writeUTF(end.name);
        out.writeLong(end.id.getMostSignificantBits());
        out.writeLong(end.id.getLeastSignificantBits());
        out.writeLong(end.sequence);
        out.writeLong(end.truncations);
        return bytes.toByteArray();
    }

    @Override
    public LogEnd deserialize(int version, byte[] bytes) throws IOException {
        if (version != getVersion()) {
            throw new IOException("the sink's state has version " + version + ", and needs a later release of Forelog");
        }
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        return new LogEnd(
                in.readUTF(), in.readUTF(), new UUID(in.readLong(), in.readLong()), in.readLong(), in.readLong());
    }
}
