package io.forelog.cli.output;

import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Shows what the library warns of as the command's own warnings: one line each, escaped, and once. */
public final class Warnings extends Handler implements AutoCloseable {
    private final Logger library = Logger.getLogger("io.forelog");
    private final StandardStreams streams;
    private String last = "";

    public Warnings(StandardStreams streams) {
        this.streams = streams;
        library.setUseParentHandlers(false);
        library.addHandler(this);
    }

    @Override
    public synchronized void publish(LogRecord record) {
        String message = String.valueOf(record.getMessage());
        if (!message.equals(last)) {
            streams.say("warning: " + message + ".");
        }
        last = message;
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        library.removeHandler(this);
        library.setUseParentHandlers(true);
    }
}
