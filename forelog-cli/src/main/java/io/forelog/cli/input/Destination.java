package io.forelog.cli.input;

import io.forelog.Forelog;
import io.forelog.LogBatch;
import io.forelog.LogException;
import io.forelog.streams.LogStream;
import io.forelog.streams.SharedLog;
import java.nio.ByteBuffer;

/** Where lines go: a plain log, or one stream of a shared log. The methods are those of {@link Forelog}. */
public interface Destination {
    void write(ByteBuffer value) throws LogException;

    void write(LogBatch batch) throws LogException;

    long sync() throws LogException;

    long nextSequence() throws LogException;

    static Destination of(Forelog log) {
        return new Destination() {
            @Override
            public void write(ByteBuffer value) throws LogException {
                log.write(value);
            }

            @Override
            public void write(LogBatch batch) throws LogException {
                log.write(batch);
            }

            @Override
            public long sync() throws LogException {
                return log.sync();
            }

            @Override
            public long nextSequence() throws LogException {
                return log.nextSequence();
            }
        };
    }

    static Destination of(SharedLog log, LogStream stream) {
        return new Destination() {
            @Override
            public void write(ByteBuffer value) throws LogException {
                stream.write(value);
            }

            @Override
            public void write(LogBatch batch) throws LogException {
                stream.write(batch);
            }

            @Override
            public long sync() throws LogException {
                log.sync();
                return stream.nextSequence();
            }

            @Override
            public long nextSequence() throws LogException {
                return stream.nextSequence();
            }
        };
    }
}
