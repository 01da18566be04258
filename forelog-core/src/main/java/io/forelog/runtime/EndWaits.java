package io.forelog.runtime;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The futures that wait for an end to pass a sequence: that of a log, or of one of its streams. A change costs nothing for those whom it does not
 * concern. One job completes them, and on a view another polls for all. Thread-safe; it takes no lock but its own and those of the jobs.
 */
public final class EndWaits {
    /** The key of the log as a whole. No stream has this name. */
    public static final String LOG = "";

    private static final int MAX_FUTURES = 1 << 20;
    private static final Comparator<Wait> ORDER =
            Comparator.comparingLong(Wait::sequence).thenComparingLong(Wait::number);

    private record Wait(String key, long sequence, long number, CompletableFuture<Long> future) {}

    private final LifeCycle life;
    private final Workers workers;
    private final Function<IOException, Throwable> publicError;
    private final Job completing;
    private final Completer completer;
    private final @Nullable Job polling;

    // Changed under this.
    private final Map<String, NavigableSet<Wait>> waits = new HashMap<>();
    private final Deque<Runnable> due = new ArrayDeque<>();
    private volatile int count;
    private long numbered;
    private volatile long changedNanos;

    /** Without polling, the owner tells of each change. With it, its look does. */
    public EndWaits(LogContext context, @Nullable Polling look, Function<IOException, Throwable> publicError) {
        this.life = context.life();
        this.workers = context.workers();
        this.publicError = publicError;
        this.completer = new Completer(life.location());
        this.completing = new Job(workers, this::completeDue, life.location() + ": completing futures");
        this.polling = look == null ? null : new Job(workers, () -> poll(look), life.location() + ": polling");
        life.onChange(() -> {
            if (life.hasFailed()) {
                completing.runSoon();
            }
        });
    }

    /** The end as it is now. */
    public interface End {
        long get() throws IOException;
    }

    /** The future gets the end once that is beyond the sequence. One that its caller completes or cancels gives its place back. */
    public CompletableFuture<Long> past(String key, long sequence, End end) {
        life.requireReadable();
        CompletableFuture<Long> future = completer.newFuture();
        try {
            // First, so that no change can come between the look and the wait.
            Wait wait = add(key, sequence, future);
            var unused = future.whenComplete((result, error) -> remove(wait));
            boolean hasEnded = life.hasFailed() || life.state() == LifeCycle.State.CLOSED;
            long now = end.get();
            if (now > sequence) {
                future.complete(now);
            } else if (hasEnded) {
                throw whyEnded();
            } else if (polling != null) {
                changedNanos = workers.nanoTime();
                polling.runWithin(1);
            }
        } catch (IOException e) {
            future.completeExceptionally(publicError.apply(e));
        } catch (RuntimeException | Error e) {
            future.cancel(false);
            throw e;
        }
        return future;
    }

    private synchronized Wait add(String key, long sequence, CompletableFuture<Long> future) throws Fault {
        if (count >= MAX_FUTURES) {
            throw Fault.refusal(
                    Fault.Kind.OTHER, MAX_FUTURES + " futures wait for records already, which is the limit");
        }
        Wait wait = new Wait(key, sequence, numbered++, future);
        waits.computeIfAbsent(key, any -> new TreeSet<>(ORDER)).add(wait);
        count = count + 1;
        return wait;
    }

    private synchronized void remove(Wait wait) {
        NavigableSet<Wait> own = waits.get(wait.key);
        if (own != null && own.remove(wait)) {
            count = count - 1;
            if (own.isEmpty()) {
                waits.remove(wait.key);
            }
        }
    }

    /** To be called after the new end can be seen. It does not block. */
    public void reached(String key, long end) {
        if (count > 0 && takeBefore(key, end)) {
            completing.runSoon();
        }
    }

    private synchronized boolean takeBefore(String key, long end) {
        NavigableSet<Wait> own = waits.get(key);
        while (own != null && !own.isEmpty() && own.first().sequence < end) {
            Wait wait = own.first();
            due.add(() -> wait.future.complete(end));
            remove(wait);
        }
        return !due.isEmpty();
    }

    private void poll(Polling look) {
        try {
            if (count > 0) {
                look.look();
            }
        } catch (IOException e) {
            failAll(e);
            completing.runSoon();
        } catch (IllegalStateException e) {
            if (life.state() != LifeCycle.State.CLOSED) {
                throw e;
            }
        }
        if (count > 0 && polling != null) {
            long quiet = workers.nanoTime() - changedNanos;
            polling.runWithin(1 + TimeUnit.NANOSECONDS.toMillis(look.pauseNanos(quiet, quiet)));
        }
    }

    private synchronized void failAll(IOException error) {
        Throwable reason = publicError.apply(error);
        waits.values().forEach(own -> own.forEach(wait -> due.add(() -> wait.future.completeExceptionally(reason))));
        waits.clear();
        count = 0;
    }

    private Fault whyEnded() {
        Fault failure = life.failure();
        return failure == null
                ? Fault.refusal(Fault.Kind.OTHER, "the log was closed before it had that record")
                : failure;
    }

    /** Once the log is closed, this leaves none. */
    public void completeDue() {
        if (count > 0 && (life.hasFailed() || life.state() == LifeCycle.State.CLOSED)) {
            failAll(whyEnded());
        }
        for (Runnable next = nextDue(); next != null; next = nextDue()) {
            completer.complete(next);
        }
    }

    private synchronized @Nullable Runnable nextDue() {
        return due.poll();
    }
}
