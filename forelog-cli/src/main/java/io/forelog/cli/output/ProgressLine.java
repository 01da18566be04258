package io.forelog.cli.output;

import io.forelog.ProgressListener;
import java.util.concurrent.TimeUnit;

/** Shows long work on one line of a terminal, and nowhere else. */
public class ProgressLine implements ProgressListener, AutoCloseable {
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    static final String ERASE = "\r\033[K";

    private final StandardStreams streams;
    private final String verb;
    private long passStart = System.nanoTime();
    private long shownAt = passStart - PAUSE_NANOS;
    private long lastDone;
    private boolean visible;

    public ProgressLine(StandardStreams streams, String verb) {
        this.streams = streams;
        this.verb = verb;
    }

    /** A total of 0 is an unknown one. */
    @Override
    public final void advanced(long doneBytes, long totalBytes) {
        if (!streams.errIsTerminal()) {
            return;
        }
        long now = System.nanoTime();
        passStart = doneBytes < lastDone ? now : passStart;
        lastDone = doneBytes;
        if (now - shownAt >= PAUSE_NANOS) {
            shownAt = now;
            visible = true;
            String share = totalBytes == 0
                    ? ""
                    : " of " + Amounts.size(totalBytes) + " (" + (int) (100.0 * doneBytes / totalBytes) + "%)";
            long rate = (long) (doneBytes * 1e9 / Math.max(PAUSE_NANOS, now - passStart));
            streams.err()
                    .print(ERASE + verb + " " + Amounts.size(doneBytes) + share + ", " + Amounts.size(rate) + "/s");
            streams.err().flush();
        }
    }

    @Override
    public final void close() {
        erase();
    }

    /** Makes room for other output. */
    public final void erase() {
        if (visible) {
            visible = false;
            streams.err().print(ERASE);
            streams.err().flush();
        }
    }
}
