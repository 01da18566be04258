package io.forelog.manifest;

import static java.util.Objects.requireNonNull;

import io.forelog.connection.BackgroundFailures;
import io.forelog.fault.Fault;
import io.forelog.format.Manifest;
import io.forelog.format.SegmentEntry;
import io.forelog.pool.IoTask;
import io.forelog.pool.Workers;
import io.forelog.storage.Segment;
import io.forelog.storage.SegmentId;
import io.forelog.storage.Storage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Frees space that the manifest has given up: in the background, on a few threads, and again later if that fails.
 * None of it matters for correctness, and what a crash leaves undone the next owner's sweep does.
 */
public final class SpaceReclaimer {
    private static final int MOST_THREADS = 4;
    private static final int MOST_IDS_A_CALL = 256;
    private static final long FIRST_RETRY_MILLIS = 200;
    private static final long LONGEST_RETRY_MILLIS = 60_000;

    private final Storage storage;
    private final Workers workers;
    private final BackgroundFailures failures;

    // Guarded by `lock`.
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition jobEnded = lock.newCondition();
    private final Deque<IoTask> queued = new ArrayDeque<>();
    private final List<IoTask> failed = new ArrayList<>();
    private @Nullable Exception lastError;
    private int running;
    private int threads;
    private long retryMillis = FIRST_RETRY_MILLIS;
    private boolean retryScheduled;
    private boolean closed;

    public SpaceReclaimer(Storage storage, Workers workers, BackgroundFailures failures) {
        this.storage = storage;
        this.workers = workers;
        this.failures = failures;
    }

    public void delete(Collection<SegmentId> ids) {
        List<SegmentId> all = new ArrayList<>(ids);
        int share = Math.min(MOST_IDS_A_CALL, (all.size() + MOST_THREADS - 1) / MOST_THREADS);
        for (int from = 0; from < all.size(); from += share) {
            List<SegmentId> part = all.subList(from, Math.min(all.size(), from + share));
            submit(() -> storage.delete(part));
        }
    }

    public void tidy(Segment segment) {
        submit(() -> storage.tidy(segment));
    }

    /** Deletes and tidies what earlier owners left behind. The manifest must be one that this owner wrote. */
    public void sweep(Manifest manifest) {
        submit(() -> {
            Set<SegmentId> named = manifest.segmentIds();
            List<SegmentId> spare = new ArrayList<>();
            for (SegmentId id : storage.list()) {
                if (id.epoch() < manifest.owner().epoch() && !named.contains(id)) {
                    spare.add(id);
                }
            }
            delete(spare);
            Set<SegmentId> untidy = new HashSet<>(storage.untidy());
            for (SegmentEntry entry : manifest.segments()) {
                if (untidy.contains(entry.id()) && !manifest.isActive(entry.id())) {
                    tidy(entry.stored());
                }
            }
        });
    }

    /** Returns when all space is freed, after one more try of what had failed. */
    public void await() throws Fault {
        lock.lock();
        try {
            queued.addAll(failed);
            failed.clear();
            while (!queued.isEmpty() || running > 0) {
                if (!runNext()) {
                    jobEnded.awaitUninterruptibly();
                }
            }
            if (!failed.isEmpty()) {
                throw Fault.of(requireNonNull(lastError))
                        .explained(false, "The records are gone, but their space is not free yet");
            }
        } finally {
            lock.unlock();
        }
    }

    /** Like {@link #await}, for callers who can go on either way. Failures have been logged. */
    public void settle() {
        try {
            await();
        } catch (Fault e) {
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "could not free space", e);
        }
    }

    /** Finishes what it can. Afterwards nothing touches the storage. */
    public void close() {
        settle();
        lock.lock();
        try {
            closed = true;
            queued.clear();
            while (running > 0) {
                jobEnded.awaitUninterruptibly();
            }
            failed.clear();
        } finally {
            lock.unlock();
        }
    }

    private void submit(IoTask job) {
        lock.lock();
        try {
            if (closed) {
                return;
            }
            queued.add(job);
            if (threads < MOST_THREADS) {
                workers.execute(this::work);
                threads++;
            }
        } finally {
            lock.unlock();
        }
    }

    private void work() {
        lock.lock();
        try {
            boolean more = true;
            while (more) {
                more = runNext();
            }
        } finally {
            threads--;
            lock.unlock();
        }
    }

    /** Runs one job, with the lock released meanwhile. Returns false if none is queued. */
    private boolean runNext() {
        IoTask job = queued.poll();
        if (job == null) {
            return false;
        }
        Exception error = null;
        running++;
        boolean alone = failed.isEmpty();
        lock.unlock();
        try {
            error = attempt(job);
            if (error == null ? alone : !isFenced(error)) {
                failures.ended(BackgroundFailures.FREEING, error);
            }
        } finally {
            lock.lock();
            running--;
            jobEnded.signalAll();
        }
        if (error != null) {
            retryLater(job, error);
        } else if (failed.isEmpty()) {
            retryMillis = FIRST_RETRY_MILLIS;
        }
        return true;
    }

    private static @Nullable Exception attempt(IoTask job) {
        try {
            job.run();
            return null;
        } catch (IOException | RuntimeException e) {
            return e;
        }
    }

    /** The space is then someone else's to free. */
    private static boolean isFenced(Exception error) {
        return Fault.of(error).kind() == Fault.Kind.FENCED;
    }

    private void retryLater(IoTask job, Exception error) {
        failed.add(job);
        lastError = error;
        if (!retryScheduled && !isFenced(error)) {
            retryScheduled = true;
            workers.schedule(this::retry, retryMillis);
            retryMillis = Math.min(LONGEST_RETRY_MILLIS, 2 * retryMillis);
        }
    }

    private void retry() {
        lock.lock();
        try {
            retryScheduled = false;
            failed.forEach(this::submit);
            failed.clear();
        } finally {
            lock.unlock();
        }
    }
}
