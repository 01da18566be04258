package io.forelog.storage.ring;

import io.forelog.storage.Appender;
import io.forelog.storage.SegmentId;
import io.forelog.storage.StorageException;
import io.forelog.storage.file.OverwriteCheck;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Writes a segment into its run of the ring. */
final class ExtentAppender implements Appender {
    /** Throws if another owner has come. */
    interface Guard {
        void requireOwn() throws IOException;
    }

    private final SegmentId id;
    private final Table.Extent extent;
    private final Device device;
    private final VolumeThrottle throttle;
    private final Guard guard;
    private final OverwriteCheck overwrites = new OverwriteCheck();

    ExtentAppender(SegmentId id, Table.Extent extent, Device device, VolumeThrottle throttle, Guard guard) {
        this.id = id;
        this.extent = extent;
        this.device = device;
        this.throttle = throttle;
        this.guard = guard;
    }

    @Override
    public long capacity() {
        return extent.length();
    }

    @Override
    public void write(long number, long position, ByteBuffer frames) throws IOException {
        if (position + frames.remaining() > extent.length()) {
            throw new IOException("a write would run past the end of segment " + id + " into another");
        }
        if (throttle.hasLimits()) {
            throttle.awaitTurn(frames.remaining());
            // The owner's look was before that wait. Unlike a file, these blocks go to a later owner in time.
            guard.requireOwn();
        }
        long start = OverwriteCheck.startOf(frames);
        device.write(extent.start() + position, frames);
        overwrites.note(extent.start() + position, start);
    }

    @Override
    public void sync() throws IOException {
        device.sync();
    }

    @Override
    public void check() throws IOException {
        if (!overwrites.areIn(device)) {
            throw StorageException.displaced("the content of segment " + id);
        }
    }

    @Override
    public void close() {}
}
