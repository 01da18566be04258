package io.forelog.bench;

import static java.util.Objects.requireNonNull;

import io.forelog.Forelog;
import io.forelog.LogReader;
import io.forelog.LogView;
import java.io.IOException;
import java.nio.ByteBuffer;

final class ForelogLog implements Log {
    final Forelog log;
    private long mark;

    ForelogLog(Forelog log) {
        this.log = log;
    }

    @Override
    public void append(byte[] value) throws IOException {
        log.append(value);
    }

    @Override
    public void write(byte[] value) throws IOException {
        log.write(value);
    }

    @Override
    public void sync() throws IOException {
        log.sync();
    }

    @Override
    public void trim() throws IOException {
        log.trimBefore(mark);
        mark = log.nextSequence();
    }

    @Override
    public long replay() throws IOException {
        return replay(log);
    }

    static long replay(LogView view) throws IOException {
        long sum = 0;
        try (LogReader reader = view.reader(view.firstSequence())) {
            while (reader.next()) {
                ByteBuffer value = requireNonNull(reader.value());
                sum += value.remaining() + value.get();
            }
        }
        return sum;
    }

    @Override
    public void close() throws IOException {
        log.close();
    }
}
