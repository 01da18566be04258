package io.forelog.bench;

import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.bytes.SyncMode;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.wire.DocumentContext;

/** Raw bytes in documents. It removes data by the day or hour only, so it does not trim here. */
final class ChronicleLog implements Log {
    private final LentGroupCommit group = new LentGroupCommit(this);
    private final ChronicleQueue queue;
    private final ExcerptAppender appender;
    private long syncedMapping;

    ChronicleLog(Path directory) {
        queue = ChronicleQueue.singleBuilder(directory).syncMode(SyncMode.SYNC).build();
        appender = queue.createAppender();
        appender.singleThreadedCheckDisabled(true);
    }

    @Override
    public void append(byte[] value) throws Exception {
        group.append(value);
    }

    @Override
    public void write(byte[] value) {
        try (DocumentContext document = appender.writingDocument()) {
            requireNonNull(document.wire()).bytes().write(value);
        }
    }

    @Override
    public void sync() throws IOException {
        appender.sync();
        // That covered the current mapping only. A background thread syncs earlier ones, and nothing waits for it.
        long mapping = requireNonNull(appender.wire()).bytes().bytesStore().start();
        if (mapping != syncedMapping) {
            try (FileChannel file =
                    FileChannel.open(requireNonNull(appender.currentFile()).toPath(), WRITE)) {
                file.force(false);
            }
            syncedMapping = mapping;
        }
    }

    @Override
    public long replay() {
        long sum = 0;
        try (ExcerptTailer tailer = queue.createTailer()) {
            while (true) {
                try (DocumentContext document = tailer.readingDocument()) {
                    if (!document.isPresent()) {
                        return sum;
                    }
                    Bytes<?> value = requireNonNull(document.wire()).bytes();
                    sum += value.readRemaining() + value.readByte();
                }
            }
        }
    }

    @Override
    public void close() {
        appender.close();
        queue.close();
    }
}
