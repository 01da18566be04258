package io.forelog.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Leader and followers, for a peer that cannot group concurrent writes itself. Followers wake without a lock. */
final class LentGroupCommit {
    private enum State {
        WAITING,
        LEADING,
        DONE
    }

    private static final class Waiter {
        final Thread thread = Thread.currentThread();
        final byte[] value;
        volatile State state = State.WAITING;

        Waiter(byte[] value) {
            this.value = value;
        }

        void wake(State next) {
            state = next;
            if (thread != Thread.currentThread()) {
                LockSupport.unpark(thread);
            }
        }
    }

    private final Log log;
    private volatile @Nullable Throwable failure;

    // Guarded by `this`.
    private List<Waiter> waiting = new ArrayList<>();
    private boolean led;

    LentGroupCommit(Log log) {
        this.log = log;
    }

    void append(byte[] value) throws Exception {
        Waiter own = new Waiter(value);
        synchronized (this) {
            waiting.add(own);
            if (!led) {
                led = true;
                own.state = State.LEADING;
            }
        }
        while (own.state == State.WAITING) {
            LockSupport.park(this);
        }
        if (own.state == State.LEADING) {
            lead();
        }
        if (failure != null) {
            throw new ExecutionException(failure);
        }
    }

    private void lead() {
        List<Waiter> group = takeWaiting();
        try {
            for (Waiter waiter : group) {
                log.write(waiter.value);
            }
            log.sync();
        } catch (Exception | Error e) {
            failure = e;
        }
        // In this order, the threads of this group have a chance to join the next.
        group.forEach(waiter -> waiter.wake(State.DONE));
        handOver();
    }

    private synchronized List<Waiter> takeWaiting() {
        List<Waiter> group = waiting;
        waiting = new ArrayList<>();
        return group;
    }

    private synchronized void handOver() {
        led = !waiting.isEmpty();
        if (led) {
            waiting.get(0).wake(State.LEADING);
        }
    }
}
