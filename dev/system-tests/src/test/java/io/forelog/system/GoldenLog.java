package io.forelog.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.Forelog;
import io.forelog.LogBatch;
import io.forelog.Options;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.LongStream;

/** The logs that each released format is held to: how they were written, and what they hold. */
enum GoldenLog {
    CLEAN,
    CRASHED,
    TRUNCATED,
    COMPACTED;

    static final Options OPTIONS = Options.defaults().withSegmentSize(48 << 10);

    private static final int RECORDS = 60;
    static final long FIRST = 3;

    /** Copies the storage as it is. */
    interface Snapshot {
        void take() throws IOException;
    }

    static byte[] key(long sequence) {
        return sequence % 5 == 0 ? null : ("key " + sequence % 7).getBytes(UTF_8);
    }

    /** A tombstone, an empty value and one larger than a frame are among them. */
    byte[] value(long sequence) {
        String text = (this == TRUNCATED && sequence >= 50 ? "again " : "value ") + sequence;
        return sequence == 44
                ? null
                : text.repeat(sequence == 20 ? 5000 : sequence == 10 ? 0 : 150).getBytes(UTF_8);
    }

    static long timestamp(long sequence) {
        return 1_700_000_000_000L + sequence * 1000 - sequence % 3 * 5000;
    }

    long next() {
        return this == TRUNCATED ? 53 : RECORDS;
    }

    /** Compaction stops at the cursor. */
    boolean holds(long sequence) {
        return this != COMPACTED
                || key(sequence) == null
                || LongStream.range(sequence + 1, 30).noneMatch(later -> Arrays.equals(key(later), key(sequence)));
    }

    void write(String location, Options options, Snapshot snapshot) throws IOException {
        try (Forelog log = Forelog.open(location, options.withOwnerName("gölden"))) {
            (this == TRUNCATED ? CLEAN : this).append(log, 40);
            log.checkpoint(1);
            (this == TRUNCATED ? CLEAN : this).append(log, 46);
            log.checkpoint(2);
            log.commitCheckpoint(1);
            log.saveCursor("Reader.1", 30);
            log.trimBefore(FIRST);
            (this == TRUNCATED ? CLEAN : this).append(log, RECORDS);
            if (this == CRASHED) {
                log.awaitDeletions();
                snapshot.take();
                return;
            } else if (this == TRUNCATED) {
                log.truncateFrom(50);
                append(log, next());
            } else if (this == COMPACTED) {
                log.compact();
            }
        }
        snapshot.take();
    }

    private void append(Forelog log, long end) throws IOException {
        while (log.nextSequence() < end) {
            LogBatch batch = new LogBatch();
            LongStream.range(log.nextSequence(), end)
                    .limit(3)
                    .forEach(sequence -> batch.add(key(sequence), value(sequence), timestamp(sequence)));
            log.append(batch);
        }
    }
}
