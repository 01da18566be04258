package io.forelog.pool;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One log's share of the threads that all logs in the JVM have in common. Threads start when there is work, end when
 * they have had none for a while, and are gone when the last log has closed. Each log bounds its own tasks.
 */
public final class SharedWorkers implements Workers {
    private static final long KEEP_ALIVE_SECONDS = 2;
    /** Enough to keep a disk busy. */
    private static final int MOST_AT_ONCE = 40;

    private static final Object SHARING = new Object();

    // Guarded by SHARING.
    private static @Nullable Threads shared;

    private final boolean takesTurns;

    // Guarded by this. The volatile one is also read without.
    private final List<Future<?>> scheduled = new ArrayList<>();
    private volatile @Nullable Threads threads;
    private boolean closed;

    /**
     * Makes a share.
     *
     * @param takesTurns whether the tasks wait when many are running. That suits a local disk. With a remote store, only
     *     more requests at a time get more done
     */
    public SharedWorkers(boolean takesTurns) {
        this.takesTurns = takesTurns;
    }

    @Override
    public synchronized void execute(Runnable task) {
        if (closed) {
            return;
        }
        if (takesTurns) {
            threads().gate.execute(task);
        } else {
            threads().pool.execute(task);
        }
    }

    @Override
    public boolean othersAreWaiting() {
        Threads used = threads;
        return takesTurns && used != null && used.gate.isCrowded();
    }

    @Override
    public synchronized void schedule(Runnable task, long delayMillis) {
        if (!closed) {
            scheduled.removeIf(Future::isDone);
            scheduled.add(threads().timer.schedule(task, delayMillis, TimeUnit.MILLISECONDS));
        }
    }

    private Threads threads() {
        Threads used = threads == null ? share() : threads;
        threads = used;
        return used;
    }

    @Override
    public void close() {
        Threads used;
        synchronized (this) {
            closed = true;
            scheduled.forEach(task -> task.cancel(false));
            scheduled.clear();
            used = threads;
            threads = null;
        }
        if (used != null && wasLastUser(used)) {
            used.stop();
        }
    }

    private static Threads share() {
        synchronized (SHARING) {
            if (shared == null) {
                shared = new Threads();
            }
            shared.users++;
            return shared;
        }
    }

    private static boolean wasLastUser(Threads used) {
        synchronized (SHARING) {
            used.users--;
            if (used.users == 0) {
                shared = null;
            }
            return used.users == 0;
        }
    }

    private static final class Threads implements ThreadFactory {
        final ThreadPoolExecutor pool = new ThreadPoolExecutor(
                0, Integer.MAX_VALUE, KEEP_ALIVE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(), this);
        final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, this);
        final Gate gate = new Gate(MOST_AT_ONCE, pool, this::afterPatience);

        final Set<Thread> started = ConcurrentHashMap.newKeySet();
        final AtomicInteger count = new AtomicInteger();

        // Guarded by SHARING.
        int users;

        Threads() {
            timer.setKeepAliveTime(KEEP_ALIVE_SECONDS, TimeUnit.SECONDS);
            timer.allowCoreThreadTimeOut(true);
            timer.setRemoveOnCancelPolicy(true);
            timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        }

        @SuppressWarnings("FutureReturnValueIgnored") // The task has itself tried again.
        private void afterPatience(Runnable task) {
            timer.schedule(task, Gate.PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        }

        @Override
        public Thread newThread(Runnable work) {
            started.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
            Thread thread = new Thread(null, work, "forelog-" + count.incrementAndGet(), 0, false);
            thread.setDaemon(true);
            started.add(thread);
            return thread;
        }

        void stop() {
            timer.shutdown();
            pool.shutdown();
            // Bounded, since a thread may be stuck in a user's callback.
            long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
            boolean interrupted = Thread.interrupted();
            for (Thread thread : started) {
                try {
                    if (!thread.equals(Thread.currentThread())) {
                        TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
                    }
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
