package io.forelog.write;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The future of an append, or a stage that derives from one. A callback can wait for it, although completing it is the
 * job of that callback's own thread.
 */
final class AppendFuture<T> extends CompletableFuture<T> {
    /** How soon a thread that waits notices that its future is released from behind a stuck callback. */
    private static final long LOOK_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The futures of one flush. The writer's lock guards it until it is answered. */
    static final class Group {
        @Nullable
        AppendFuture<Long> first;

        private @Nullable AppendFuture<Long> last;
        private @Nullable Throwable failure;
        private volatile boolean answered;
        private volatile boolean released;

        /** Lets the futures give their results before their turn. The group is answered. */
        void release() {
            released = true;
        }

        void add(AppendFuture<Long> future, long sequence) {
            future.sequence = sequence;
            future.group = this;
            if (last == null) {
                first = future;
            } else {
                last.next = future;
            }
            last = future;
        }

        /** Says that the flush is durable, or else why it is lost. */
        void answer(@Nullable Throwable reason) {
            failure = reason;
            answered = true;
        }
    }

    private final FutureCompleter completer;
    private long sequence;
    private @Nullable Group group;

    /** The next of its group. */
    @Nullable
    AppendFuture<Long> next;

    /** The append's own future, from which this one derives. */
    private @Nullable AppendFuture<Long> root;

    private AppendFuture(FutureCompleter completer) {
        this.completer = completer;
    }

    static AppendFuture<Long> ofAppend(FutureCompleter completer) {
        AppendFuture<Long> future = new AppendFuture<>(completer);
        future.root = future;
        return future;
    }

    AppendFuture<Long> root() {
        return requireNonNull(root);
    }

    /** Whether the append's flush is known to be durable or lost. */
    boolean isAnswered() {
        Group flush = root().group;
        return flush != null && flush.answered;
    }

    /** Whether this has had its turn. */
    boolean isKept() {
        return super.isDone();
    }

    /** Completes the append's future as its flush was answered, and runs the callbacks that have not run. */
    void keep() {
        keep(root());
    }

    private void keep(CompletableFuture<Long> future) {
        if (!isAnswered()) {
            throw new IllegalStateException("the fate of sequence " + root().sequence + " is not known yet");
        }
        Throwable failure = requireNonNull(root().group).failure;
        if (failure == null) {
            future.complete(root().sequence);
        } else {
            future.completeExceptionally(failure);
        }
    }

    /** Behind a stuck callback: the result without the callbacks, which wait their turn. */
    @SuppressWarnings({"unchecked", "ReferenceEquality"})
    private @Nullable CompletableFuture<T> early() {
        if (super.isDone() || root != this || group == null || !group.released) {
            return null;
        }
        CompletableFuture<Long> result = new CompletableFuture<>();
        keep(result);
        return (CompletableFuture<T>) result;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        AppendFuture<U> derived = new AppendFuture<>(completer);
        derived.root = root;
        return derived;
    }

    @Override
    public boolean isDone() {
        return super.isDone() || early() != null;
    }

    @Override
    public boolean isCompletedExceptionally() {
        CompletableFuture<T> early = early();
        return early == null ? super.isCompletedExceptionally() : early.isCompletedExceptionally();
    }

    @Override
    public T getNow(T otherwise) {
        return isDone() ? join() : otherwise;
    }

    @Override
    public T join() {
        boolean interrupted = false;
        while (!isDone()) {
            try {
                await(Long.MAX_VALUE);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        CompletableFuture<T> early = early();
        return early == null ? super.join() : early.join();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        await(Long.MAX_VALUE);
        CompletableFuture<T> early = early();
        return early == null ? super.get() : early.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        await(unit.toNanos(timeout));
        if (!isDone()) {
            throw new TimeoutException();
        }
        return get();
    }

    private void await(long nanos) throws InterruptedException {
        if (isDone() || completer.completeUpTo(this, nanos)) {
            return;
        }
        long start = System.nanoTime();
        for (long left = nanos; left > 0 && !isDone(); left = nanos - (System.nanoTime() - start)) {
            sleep(Math.min(left, LOOK_NANOS));
        }
    }

    /** Returns when this is complete, or after that time. */
    void sleep(long nanos) throws InterruptedException {
        try {
            super.get(nanos, TimeUnit.NANOSECONDS);
        } catch (ExecutionException | CancellationException | TimeoutException e) {
            // The caller looks at the result.
        }
    }
}
