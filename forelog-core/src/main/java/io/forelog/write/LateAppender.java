package io.forelog.write;

import io.forelog.storage.Appender;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A segment that its first write creates. Thread-safe. */
final class LateAppender implements Appender {
    interface Maker {
        Appender make() throws IOException;
    }

    private final Maker maker;
    private final ReentrantLock making = new ReentrantLock();
    private volatile @Nullable Appender made;

    LateAppender(Maker maker) {
        this.maker = maker;
    }

    private Appender made() throws IOException {
        making.lock();
        try {
            Appender appender = made == null ? maker.make() : made;
            made = appender;
            return appender;
        } finally {
            making.unlock();
        }
    }

    @Override
    public void write(long number, long position, ByteBuffer frames) throws IOException {
        made().write(number, position, frames);
    }

    @Override
    public void sync() throws IOException {
        made().sync();
    }

    @Override
    public void check() throws IOException {
        Appender appender = made;
        if (appender != null) {
            appender.check();
        }
    }

    @Override
    public void close() throws IOException {
        Appender appender = made;
        if (appender != null) {
            appender.close();
        }
    }
}
