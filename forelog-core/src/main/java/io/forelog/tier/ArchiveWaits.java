package io.forelog.tier;

import static java.util.Objects.requireNonNull;

import io.forelog.catalog.Link;
import io.forelog.catalog.Snapshot;
import io.forelog.owner.Owner;
import io.forelog.runtime.Completer;
import io.forelog.runtime.Fault;
import io.forelog.runtime.Job;
import io.forelog.runtime.LifeCycle;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The callers and futures that wait for the archive to have some records, and what they want shipped without a delay. Thread-safe. */
public final class ArchiveWaits {
    private static final int MAX_FUTURES = 1 << 16;

    /** @param attempts how many had ended when the wait began */
    private record Wait(long end, long cuts, long attempts) {}

    private record Promise(Wait of, CompletableFuture<Void> future, Function<IOException, Throwable> publicError) {}

    private final Owner local;
    private final LifeCycle life;
    private final ShippingHealth health;
    private final Runnable hurry;
    private final Job completing;
    private final Completer completer;

    // Changed under `lock`, which is never held during I/O or a callback.
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Set<Promise> promises = new LinkedHashSet<>();
    private volatile int waits;
    private volatile long wantedEnd;
    private volatile long wantedCuts;

    /** The task has the shipper ask {@link #areUrgent}. */
    ArchiveWaits(Owner local, ShippingHealth health, Runnable hurry) {
        this.local = local;
        this.life = local.access().life();
        this.health = health;
        this.hurry = hurry;
        this.completer = new Completer(life.location());
        this.completing = new Job(
                local.access().context().workers(), this::completeDue, life.location() + ": completing futures");
        life.onChange(this::signal);
    }

    /** Has all that the log holds now shipped at once. */
    void wantAll() {
        lock.lock();
        try {
            want(begin(local.state().known().nextSequence()));
        } finally {
            lock.unlock();
        }
    }

    private Wait begin(long end) {
        return new Wait(end, local.state().known().catalog().truncations().count(), health.attempts());
    }

    private void want(Wait wait) {
        wantedEnd = Math.max(wantedEnd, wait.end);
        wantedCuts = Math.max(wantedCuts, wait.cuts);
        hurry.run();
    }

    boolean exist() {
        return waits > 0;
    }

    /** It takes no lock. */
    boolean areUrgent() {
        Snapshot now = local.state().known();
        Link link = requireNonNull(now.catalog().link());
        return link.archived() < Math.min(wantedEnd, now.nextSequence())
                || link.shipped().cuts() < wantedCuts
                || (waits > 0 && link.awaitsReset());
    }

    void passEnded() {
        lock.lock();
        try {
            if (waits == 0 && !areUrgent()) {
                wantedEnd = 0; // After a truncation it would hurry records that no one waits for.
            }
        } finally {
            lock.unlock();
        }
        signal();
    }

    /** Whenever a wait may have come to its end. */
    void signal() {
        if (waits > 0) {
            lock.lock();
            try {
                changed.signalAll();
                if (!promises.isEmpty()) {
                    completing.runSoon();
                }
            } finally {
                lock.unlock();
            }
        }
    }

    private boolean isMet(Wait wait) {
        Link link = requireNonNull(local.state().known().catalog().link());
        return health.isAccepted()
                && link.shipped().cuts() >= wait.cuts
                && !link.awaitsReset()
                && link.archived() >= wait.end;
    }

    /** Trouble that no further waiting will end, or null. */
    private @Nullable Fault obstacleTo(Wait wait, boolean isLastLook) {
        Fault error = health.lastError();
        if (life.hasFailed() || error == null) {
            return life.failure();
        }
        return health.isLasting(error) && (isLastLook || health.attempts() != wait.attempts) ? error : null;
    }

    /** Returns whether the archive has the records before a sequence, and has followed the cuts so far, within that time. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // It changes under the lock.
    public boolean await(long end, long nanos) throws Fault, InterruptedException {
        Wait wait = begin(end);
        lock.lock();
        try {
            waits++;
            for (long left = nanos; ; left = changed.awaitNanos(left)) {
                life.requireReadable();
                if (isMet(wait)) {
                    return true;
                }
                want(wait);
                Fault obstacle = obstacleTo(wait, left <= 0);
                if (obstacle != null) {
                    throw obstacle;
                }
                if (left <= 0) {
                    return false;
                }
            }
        } finally {
            leave();
            lock.unlock();
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void leave() {
        if (--waits == 0) {
            wantedEnd = Math.min(wantedEnd, local.state().known().nextSequence());
        }
    }

    /** The same without a thread and a time. A future that its caller completes or cancels gives its place back. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    public CompletableFuture<Void> promise(long end, Function<IOException, Throwable> publicError) {
        Promise promise = new Promise(begin(end), completer.newFuture(), publicError);
        lock.lock();
        try {
            if (isMet(promise.of)) {
                return CompletableFuture.completedFuture(null);
            }
            if (promises.size() >= MAX_FUTURES) {
                return CompletableFuture.failedFuture(publicError.apply(Fault.refusal(
                        Fault.Kind.OTHER, MAX_FUTURES + " futures wait for the archive already, which is the limit")));
            }
            promises.add(promise);
            waits++;
            want(promise.of);
        } finally {
            lock.unlock();
        }
        var unused = promise.future.whenComplete((result, error) -> withdraw(promise));
        if (life.state() != LifeCycle.State.OPEN) {
            completeDue();
        }
        return promise.future;
    }

    private void withdraw(Promise promise) {
        lock.lock();
        try {
            if (promises.remove(promise)) {
                leave();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Once the log is closed, this leaves none. */
    public void completeDue() {
        List<Promise> all;
        lock.lock();
        try {
            all = List.copyOf(promises);
        } finally {
            lock.unlock();
        }
        for (Promise promise : all) {
            Fault obstacle = life.state() == LifeCycle.State.CLOSED && !life.hasFailed()
                    ? Fault.failure(Fault.Kind.OTHER, "the log was closed before its archive had those records")
                    : obstacleTo(promise.of, false);
            if (isMet(promise.of)) {
                completer.complete(() -> promise.future.complete(null));
            } else if (obstacle != null) {
                completer.complete(() -> promise.future.completeExceptionally(promise.publicError.apply(obstacle)));
            }
        }
    }
}
