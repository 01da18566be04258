package io.forelog.cli.output;

import io.forelog.LogReader;
import java.io.Flushable;
import java.io.IOException;

/** Turns records into lines. */
public interface RecordPrinter extends Flushable {
    int BUFFER_BYTES = 64 << 10;

    /** Prints the reader's current record. */
    void print(LogReader record) throws IOException;
}
