package io.forelog.bench;

import static java.util.Objects.requireNonNull;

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
    public void sync() {
        appender.sync();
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
