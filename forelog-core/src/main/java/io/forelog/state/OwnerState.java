package io.forelog.state;

import static java.util.Objects.requireNonNull;

import io.forelog.fault.Fault;
import io.forelog.format.Commits;
import io.forelog.format.Manifest;
import io.forelog.format.SegmentEntry;
import io.forelog.format.SegmentIndex;
import io.forelog.storage.SegmentId;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The owner's knowledge of its log, and the one way in which it changes the manifest. */
public final class OwnerState implements Snapshots {
    /** A change of the manifest. It may run more than once, and refuses by throwing. */
    public interface Change {
        /** Returns the next manifest, or null to leave it. */
        @Nullable
        Manifest apply(Manifest current) throws IOException;
    }

    private final LifeCycle life;
    private final Reaper reaper;
    private final Tenure tenure;
    private final long epoch;
    private final AtomicReference<Snapshot> snapshot;

    // Guarded by `swapping`.
    private final ReentrantLock swapping = new ReentrantLock();
    private final ManifestStore store;
    private boolean released;

    // Readers wait here, so that they never hold the writer's lock.
    private final Set<Thread> waiting = ConcurrentHashMap.newKeySet();

    /** Starts from the manifest that this owner has just written to the store. */
    public OwnerState(ManifestStore store, Manifest manifest, LifeCycle life, Reaper reaper, Tenure tenure) {
        this.tenure = tenure;
        tenure.adopt(store.stored(), manifest);
        this.store = store;
        this.life = life;
        this.reaper = reaper;
        this.epoch = manifest.owner().epoch();
        this.snapshot = new AtomicReference<>(new Snapshot(manifest));
        life.onChange(this::wakeReaders);
    }

    public Tenure tenure() {
        return tenure;
    }

    public long epoch() {
        return epoch;
    }

    /** Shows readers more of the active segment, which must be durable. */
    public void publishTail(SegmentEntry tail, SegmentIndex index) {
        Snapshot before;
        do {
            before = known();
        } while (!snapshot.compareAndSet(before, before.withTail(tail, index, null)));
        wakeReaders();
    }

    /** Changes the manifest durably, and then deletes the segments that it no longer names. */
    public void update(Change change) throws IOException {
        swapping.lock();
        try {
            while (true) {
                if (released) {
                    throw life.closed();
                }
                life.requireNotFailed();
                Manifest before = known().current();
                Manifest next = change.apply(before);
                if (next == null) {
                    return;
                }
                if (swap(next)) {
                    // Only now. A crash before the swap would leave a manifest that names deleted segments, and a
                    // reader who misses a segment must find the reason in the snapshot.
                    reaper.delete(dropped(before, next));
                    return;
                }
            }
        } finally {
            swapping.unlock();
        }
    }

    @Override
    public void changeCommits(CommitChange change) throws IOException {
        life.requireWritable();
        update(manifest -> {
            Commits next = change.apply(manifest);
            return next == null ? null : manifest.with(next);
        });
    }

    @Override
    public Snapshot reloaded() throws IOException {
        swapping.lock();
        try {
            // After a failed swap the storage may hold a change that was never acknowledged.
            if (!released && life.failure() == null) {
                reload();
            }
            return known();
        } finally {
            swapping.unlock();
        }
    }

    @Override
    public Snapshot rechecked() throws IOException {
        Snapshot now = reloaded();
        Fault failure = life.failure();
        if (failure != null && failure.kind() == Fault.Kind.FENCED) {
            throw life.unknownOutcome();
        }
        return now;
    }

    private boolean swap(Manifest next) throws Fault {
        try {
            tenure.beforeSwap(known().manifest(), next);
            if (store.swap(next)) {
                publish(next);
                return true;
            }
            reload();
            return false;
        } catch (IOException | RuntimeException e) {
            if (e instanceof IOException error) {
                tenure.explain(error);
            }
            life.fail(e);
            throw life.unknownOutcome();
        }
    }

    /** Takes in what a view has changed, which is the commits and nothing else. */
    @SuppressWarnings("ReferenceEquality")
    private void reload() throws IOException {
        Manifest own = known().manifest();
        try {
            Manifest found = Tenure.requireSuccessor(own, store.load());
            if (found != own) {
                publish(found);
            }
        } catch (IOException e) {
            throw tenure.failIfFenced(e);
        }
    }

    private void publish(Manifest manifest) {
        tenure.adopt(store.stored(), manifest);
        Snapshot before;
        do {
            before = known();
        } while (!snapshot.compareAndSet(before, before.withManifest(manifest)));
        wakeReaders();
    }

    private static Set<SegmentId> dropped(Manifest before, Manifest after) {
        Set<SegmentId> ids = before.segmentIds();
        ids.removeAll(after.segmentIds());
        return ids;
    }

    /** Refuses all later changes, since the storage's lock is about to go. */
    public void release() {
        swapping.lock();
        try {
            released = true;
        } finally {
            swapping.unlock();
        }
    }

    @Override
    public Snapshot known() {
        return requireNonNull(snapshot.get());
    }

    @Override
    public Snapshot confirmed() {
        return known();
    }

    @Override
    public Snapshot latest() {
        return known();
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void awaitChange(Snapshot seen, long mostNanos, long waitedNanos) throws Fault, InterruptedException {
        waiting.add(Thread.currentThread());
        try {
            if (known() == seen && life.state() != LifeCycle.State.CLOSED) {
                life.requireNotFailed();
                LockSupport.parkNanos(this, mostNanos);
            }
        } finally {
            waiting.remove(Thread.currentThread());
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    private void wakeReaders() {
        for (Thread reader : waiting) {
            LockSupport.unpark(reader);
        }
    }
}
