package io.forelog.bench;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.zip.CRC32C;

/** Length, CRC32C and payload into one file, on one thread. Single records overwrite zeros; a trim starts over. */
final class BareLog implements Log {
    private final FileChannel file;
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
    private final CRC32C crc = new CRC32C();
    private long position;
    private int trims;

    BareLog(Path directory, boolean bulk) throws IOException {
        file = FileChannel.open(directory.resolve("bare"), CREATE, READ, WRITE);
        for (long at = 0; !bulk && at < 16 << 20; at += 4096) {
            file.write(ByteBuffer.allocate(4096), at);
        }
        file.force(true);
    }

    @Override
    public void write(byte[] value) throws IOException {
        if (buffer.remaining() < value.length + 8) {
            drain();
        }
        crc.reset();
        crc.update(value);
        buffer.putInt(value.length).putInt((int) crc.getValue()).put(value);
    }

    private void drain() throws IOException {
        for (buffer.flip(); buffer.hasRemaining(); ) {
            position += file.write(buffer, position);
        }
        buffer.clear();
    }

    @Override
    public void sync() throws IOException {
        drain();
        file.force(false);
    }

    @Override
    public void trim() {
        position = ++trims % 2 == 0 ? 0 : position;
    }

    @Override
    public long replay() throws IOException {
        long sum = 0;
        for (long at = 0; file.read(buffer.clear(), at) > 0; at += buffer.position()) {
            int end = buffer.flip().limit();
            while (buffer.remaining() >= 8 && buffer.remaining() >= 8 + buffer.getInt(buffer.position())) {
                int length = buffer.getInt();
                int expected = buffer.getInt();
                sum += length + buffer.get(buffer.position());
                crc.reset();
                crc.update(buffer.limit(buffer.position() + length));
                buffer.limit(end);
                if ((int) crc.getValue() != expected) {
                    throw new IOException("wrong checksum");
                }
            }
        }
        buffer.clear();
        return sum;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
