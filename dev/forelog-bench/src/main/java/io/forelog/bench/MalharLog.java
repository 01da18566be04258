package io.forelog.bench;

import com.datatorrent.netlet.util.Slice;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.apex.malhar.lib.wal.FileSystemWAL;

/** Apex Malhar's log, which never syncs a local file. */
final class MalharLog implements Log {
    private final FileSystemWAL log = new FileSystemWAL();
    private long window;

    MalharLog(Path directory) {
        log.setFilePath(directory.resolve("wal").toUri().toString());
        log.setMaxLength(SEGMENT_BYTES);
        log.setup();
    }

    @Override
    public void write(byte[] value) throws IOException {
        log.getWriter().append(new Slice(value));
    }

    @Override
    public void sync() {
        log.beforeCheckpoint(++window);
    }

    @Override
    public long replay() throws IOException {
        long sum = 0;
        FileSystemWAL.FileSystemWALReader reader = log.getReader();
        reader.seek(new FileSystemWAL.FileSystemWALPointer(0, 0));
        for (Slice value = reader.next(); value != null; value = reader.next()) {
            sum += value.length + value.buffer[value.offset];
        }
        return sum;
    }

    @Override
    public void close() {
        log.teardown();
    }
}
