package io.forelog.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/** Leader and followers, for a peer that cannot group concurrent writes itself. */
final class LentGroupCommit {
    private final Log log;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition flushed = lock.newCondition();

    // Guarded by `lock`.
    private List<byte[]> waiting = new ArrayList<>();
    private long added;
    private long durable;
    private boolean leading;

    LentGroupCommit(Log log) {
        this.log = log;
    }

    void append(byte[] value) throws Exception {
        lock.lock();
        try {
            waiting.add(value);
            long own = ++added;
            while (durable < own) {
                if (leading) {
                    flushed.await();
                } else {
                    lead();
                }
            }
        } finally {
            lock.unlock();
        }
    }

    private void lead() throws Exception {
        List<byte[]> group = waiting;
        waiting = new ArrayList<>();
        leading = true;
        lock.unlock();
        try {
            for (byte[] value : group) {
                log.write(value);
            }
            log.sync();
        } finally {
            lock.lock();
            leading = false;
            flushed.signalAll();
        }
        durable += group.size();
    }
}
