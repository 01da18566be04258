package io.forelog.storage.support;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Something that can be read at a position. */
public interface ByteSource {
    /** Reads until the buffer is full or the bytes end, and returns how many that was. */
    int read(long position, ByteBuffer into) throws IOException;
}
