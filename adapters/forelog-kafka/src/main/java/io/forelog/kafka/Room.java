package io.forelog.kafka;

import io.forelog.LogException;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogStats;
import java.io.File;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.jspecify.annotations.Nullable;

/**
 * Says when the spool is full, which is well before its log is: the forwarder needs room to set a record aside, and a full disk would fail the log.
 * Senders use up an allowance, and the one who finds it spent looks at the log. Thread-safe.
 */
final class Room {
    private static final long MAX_ALLOWANCE_BYTES = 32 << 20;
    private static final long MAX_DISK_MARGIN_BYTES = 256 << 20;
    private static final long POLL_MILLIS = 10;

    /** On a ring, a record that is flushed alone takes a whole block. */
    private static final long BLOCK_BYTES = 4096;

    private final Spool spool;
    private final SharedLog log;
    private final @Nullable File directory;
    private final long capacity;
    private final AtomicLong allowance = new AtomicLong();
    private final ReentrantLock looking = new ReentrantLock();

    Room(Spool spool, @Nullable File directory) {
        this.spool = spool;
        this.log = spool.log;
        this.directory = directory;
        this.capacity = spool.capacity;
    }

    void take(long bytes, Duration maxBlock) throws LogException, InterruptedException {
        long start = System.nanoTime();
        while (!tryTake(bytes) && !(look() && tryTake(bytes))) {
            if (System.nanoTime() - start >= TimeUnit.NANOSECONDS.convert(maxBlock)) {
                throw new BufferExhaustedException(log + " has had no room for a record for " + maxBlock.toMillis()
                        + " ms (max.block.ms). " + spool.waitingRecords() + " records wait for Kafka, and "
                        + spool.rejected.count() + " are set aside in the stream " + Rejected.NAME);
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    /** A record may overdraw the allowance, so that none is too large for it. */
    private boolean tryTake(long bytes) {
        return allowance.getAndUpdate(left -> left > 0 ? left - bytes - BLOCK_BYTES : left) > 0;
    }

    private boolean look() throws LogException {
        looking.lock();
        try {
            if (allowance.get() <= 0) {
                // In this order, a flush that ends in between is counted twice and not missed.
                long buffered = log.writeStats().bufferedBytes();
                SharedLogStats stats = log.stats();
                long inFiles = capacity / 4 * 3 - stats.log().bytes();
                // What an empty outbox has left behind, the log frees when it needs the room.
                inFiles = inFiles <= 0 && spool.waitingRecords() == 0 ? 1 : inFiles;
                long room = Math.min(Math.min(capacity / 2 - stats.liveBytes(), inFiles), roomOnDisk()) - buffered;
                allowance.set(Math.min(Math.min(MAX_ALLOWANCE_BYTES, capacity / 16), room));
            }
            return allowance.get() > 0;
        } finally {
            looking.unlock();
        }
    }

    private long roomOnDisk() {
        if (directory == null || !directory.isDirectory()) {
            return Long.MAX_VALUE;
        }
        long total = directory.getTotalSpace();
        return total == 0 ? Long.MAX_VALUE : directory.getUsableSpace() - Math.min(MAX_DISK_MARGIN_BYTES, total / 4);
    }
}
