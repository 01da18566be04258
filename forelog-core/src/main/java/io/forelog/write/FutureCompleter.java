package io.forelog.write;

import static java.util.Objects.requireNonNull;

import io.forelog.connection.LifeCycle;
import io.forelog.fault.Fault;
import io.forelog.pool.Uninterruptibly;
import io.forelog.pool.Workers;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Completes the futures of asynchronous appends: one at a time, in order, and on a thread that does no flushing, so
 * that a slow callback delays other callbacks and nothing else.
 *
 * <p>A callback may wait for a later future, which only its own thread would complete. If it waits in a {@link
 * AppendFuture}, that thread goes on completing from within the wait. Any other wait, as for {@code allOf}, cannot be seen
 * into: when a callback has been blocked on a future for a while, another thread goes on completing. And once nothing
 * has moved for seconds, the futures that are due give their results to whoever asks, while their callbacks wait their turn.
 */
final class FutureCompleter {
    /** Callers wait when this many futures are incomplete. */
    private static final int MOST_PENDING = 1 << 16;

    /** Callbacks that wait run each other on one stack. Past this depth, order gives way to that. */
    private static final int ORDERED_NESTING = 16;

    private static final int MOST_NESTING = 128;
    private static final int MOST_THREADS = 16;
    private static final long POLL_NANOS = 200_000;
    private static final long LOOK_MILLIS = 250;
    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(LOOK_MILLIS);
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final long DEADLOCK_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** A thread that is completing futures. */
    private static final class Runner {
        final Thread thread = Thread.currentThread();

        /** The appends that its present callback has made. Guarded by the monitor. */
        final Deque<AppendFuture<Long>> own = new ArrayDeque<>();

        int nesting;
    }

    private final Workers workers;
    private final Function<IOException, Throwable> publicError;
    private final Runnable flushAll;
    private final Runnable background = this::completeInBackground;
    private final AtomicLong promised = new AtomicLong();

    /** How many futures may have been promised, as last worked out. */
    private volatile long allowed;

    // Guarded by this; the volatile ones, and the list, are also read without.
    private final Deque<AppendFuture.Group> due = new ArrayDeque<>();

    /** The first completes in order. Each further one helps the one before, which is blocked. */
    private final List<Runner> runners = new CopyOnWriteArrayList<>();

    private boolean backgroundCalled;
    private boolean helperCalled;
    private boolean watching;
    private long steps;
    private long seenSteps = -1;
    private long seenNanos;
    private volatile long completed;

    FutureCompleter(Workers workers, Function<IOException, Throwable> publicError, Runnable flushAll) {
        this.workers = workers;
        this.publicError = publicError;
        this.flushAll = flushAll;
    }

    /** Returns a future that must be added to a group or {@link #withdraw}n. */
    AppendFuture<Long> promise(LifeCycle life) {
        long number = promised.incrementAndGet();
        Runner caller = caller();
        // The count of completed futures changes on another processor, so it is read only when it may matter.
        while (number > allowed) {
            allowed = completed + MOST_PENDING;
            if (number + MOST_PENDING / 8 <= allowed || caller != null || life.state() != LifeCycle.State.OPEN) {
                break;
            }
            Uninterruptibly.sleep(POLL_NANOS);
        }
        AppendFuture<Long> future = AppendFuture.ofAppend(this);
        if (caller != null) {
            synchronized (this) {
                caller.own.add(future);
            }
        }
        return future;
    }

    synchronized void withdraw(AppendFuture<Long> future) {
        completed++;
        runners.forEach(runner -> runner.own.removeLastOccurrence(future));
    }

    CompletableFuture<Long> refused(IOException reason) {
        return CompletableFuture.failedFuture(publicError.apply(reason));
    }

    void durable(AppendFuture.Group group) {
        if (group.first != null) {
            group.answer(null);
            makeDue(group);
        }
    }

    void lost(AppendFuture.Group group, Fault reason) {
        if (group.first != null) {
            group.answer(publicError.apply(reason));
            makeDue(group);
        }
    }

    private synchronized void makeDue(AppendFuture.Group group) {
        due.add(group);
        try {
            if (!backgroundCalled && runners.isEmpty()) {
                workers.execute(background);
                backgroundCalled = true;
            }
            if (!watching) {
                workers.schedule(this::watch, LOOK_MILLIS);
                watching = true;
            }
        } catch (RuntimeException | Error e) {
            // The next flush tries again, and closing the log completes them in any case.
            System.getLogger("io.forelog").log(System.Logger.Level.ERROR, "no thread for futures", e);
        }
    }

    private @Nullable Runner caller() {
        for (Runner runner : runners) {
            if (runner.thread.equals(Thread.currentThread())) {
                return runner;
            }
        }
        return null;
    }

    private void completeInBackground() {
        synchronized (this) {
            backgroundCalled = false;
        }
        completeAllUnlessBusy();
    }

    /** Returns false if another thread is at it. */
    private boolean completeAllUnlessBusy() {
        Runner self = new Runner();
        synchronized (this) {
            if (!runners.isEmpty()) {
                return false;
            }
            runners.add(self);
        }
        completeAllAndResign(self);
        return true;
    }

    /** Of several completers, the last to get here does the rest, so that callbacks run one at a time again. */
    private void completeAllAndResign(Runner self) {
        while (true) {
            AppendFuture<Long> future;
            synchronized (this) {
                self.own.clear();
                future = runners.size() == 1 ? takeDue() : null;
                if (future == null) {
                    runners.remove(self);
                    return;
                }
            }
            future.keep();
        }
    }

    private synchronized @Nullable AppendFuture<Long> takeDue() {
        AppendFuture.Group group = due.peek();
        if (group == null) {
            return null;
        }
        AppendFuture<Long> future = requireNonNull(group.first);
        group.first = future.next;
        future.next = null;
        if (group.first == null) {
            due.remove();
        }
        completed++;
        steps++;
        return future;
    }

    /** Takes one out of turn. It stays due, and completing it again then does nothing. */
    private synchronized @Nullable AppendFuture<Long> takeOwn(Runner runner) {
        while (!runner.own.isEmpty() && runner.own.element().isKept()) {
            runner.own.remove();
        }
        if (runner.own.isEmpty() || !runner.own.element().isAnswered()) {
            return null;
        }
        steps++;
        return runner.own.remove();
    }

    /** Within a callback: completes futures until that one is done or the time is up. Elsewhere it returns false. */
    boolean completeUpTo(AppendFuture<?> wanted, long nanos) throws InterruptedException {
        Runner self = caller();
        if (self == null) {
            return false;
        }
        long start = System.nanoTime();
        long lastStep = workers.nanoTime();
        self.nesting++;
        try {
            while (!wanted.isDone()) {
                if (step(self, wanted)) {
                    lastStep = workers.nanoTime();
                } else if (self.nesting > 1 && workers.nanoTime() - lastStep > DEADLOCK_NANOS) {
                    throw new IllegalStateException(
                            "a callback waits for a stage that an earlier callback, which is waiting too, may be holding"
                                    + " up. Chain stages with thenCompose, or wait on another thread");
                } else {
                    wanted.sleep(Math.min(5 * POLL_NANOS, nanos));
                }
                if (System.nanoTime() - start >= nanos) {
                    break;
                }
            }
            return true;
        } finally {
            self.nesting--;
        }
    }

    /** Completes one future that may bring the wanted one nearer, and returns whether there was one. */
    private boolean step(Runner self, AppendFuture<?> wanted) {
        if (!wanted.isAnswered()) {
            flushAll.run();
        }
        boolean deep = self.nesting > ORDERED_NESTING;
        if (wanted.isAnswered() && (deep || wanted.root().isDone())) {
            wanted.keep(); // If it is done, the caller may be one of its callbacks, and others have not run yet.
        }
        if (wanted.isDone()) {
            return true;
        }
        AppendFuture<Long> next = deep ? null : takeDue();
        if (next == null) {
            flushAll.run();
            next = deep ? takeOwn(self) : null;
        }
        if (next == null && self.nesting < MOST_NESTING) {
            next = takeDue();
        }
        if (next != null) {
            next.keep();
        }
        return next != null;
    }

    private synchronized void watch() {
        watching = false;
        if (!due.isEmpty()) {
            workers.schedule(this::watch, LOOK_MILLIS);
            watching = true;
            look();
        }
    }

    /** Sends help to a callback that is blocked, and returns for how long no future has been completed. */
    private synchronized long look() {
        long now = workers.nanoTime();
        if (steps != seenSteps) {
            seenSteps = steps;
            seenNanos = now;
        }
        long still = now - seenNanos;
        if (still >= PATIENCE_NANOS) {
            due.forEach(AppendFuture.Group::release);
        }
        if (still >= LOOK_NANOS && !helperCalled && !runners.isEmpty() && runners.size() < MOST_THREADS) {
            Runner last = runners.get(runners.size() - 1);
            Object blocker = LockSupport.getBlocker(last.thread);
            boolean onFuture = blocker != null
                    && CompletableFuture.class.equals(blocker.getClass().getEnclosingClass());
            boolean onOwn = awaitsItsOwn(last);
            if (onFuture && (onOwn || still >= DEADLOCK_NANOS)) {
                workers.execute(() -> help(last, blocker, onOwn));
                helperCalled = true;
            }
        }
        return still;
    }

    private synchronized boolean awaitsItsOwn(Runner runner) {
        return runner.own.stream().anyMatch(own -> own.isAnswered() && !own.isKept());
    }

    @SuppressWarnings("ReferenceEquality")
    private void help(Runner blocked, @Nullable Object blocker, boolean withItsOwn) {
        Runner self = new Runner();
        synchronized (this) {
            helperCalled = false;
            runners.add(self);
        }
        // If the callbacks in between block too, each needs a thread. Before those run out, order gives way.
        boolean inOrder = !withItsOwn || runners.size() <= MOST_THREADS / 2;
        while (LockSupport.getBlocker(blocked.thread) == blocker) {
            flushAll.run();
            if (withItsOwn && !awaitsItsOwn(blocked)) {
                break;
            }
            AppendFuture<Long> future = inOrder ? takeDue() : takeOwn(blocked);
            future = future == null ? takeOwn(self) : future;
            if (future == null) {
                break;
            }
            future.keep();
        }
        completeAllAndResign(self);
    }

    /**
     * Returns when every future that is due is complete. If a callback does not return, the futures behind it give
     * their results all the same, and their callbacks run when it does.
     */
    void finish() {
        if (caller() != null) {
            for (AppendFuture<Long> future = takeDue(); future != null; future = takeDue()) {
                future.keep();
            }
            return;
        }
        while (!completeAllUnlessBusy() && look() < PATIENCE_NANOS) {
            Uninterruptibly.sleep(POLL_NANOS);
        }
    }
}
