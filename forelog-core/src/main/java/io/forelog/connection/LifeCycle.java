package io.forelog.connection;

import static java.util.Objects.requireNonNull;

import io.forelog.fault.Fault;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Whether a log may be used. Thread-safe. */
public final class LifeCycle {
    public enum State {
        OPEN,
        FAILED,
        CLOSING,
        CLOSED
    }

    private final String location;
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();

    // Changed under this.
    private volatile State state = State.OPEN;
    private volatile @Nullable Fault failure;

    public LifeCycle(String location) {
        this.location = location;
    }

    public String location() {
        return location;
    }

    public State state() {
        return state;
    }

    /** The first failure. It stays when the log is closed. */
    public @Nullable Fault failure() {
        return failure;
    }

    /** Whether the log has failed because it is no longer this owner's. */
    public boolean isFenced() {
        Fault first = failure;
        return first != null && first.kind() == Fault.Kind.FENCED;
    }

    /** Registers a task that wakes waiting threads. It runs after every change of state. */
    public void onChange(Runnable listener) {
        listeners.add(listener);
    }

    /** Ends all writing for good. After a failed write or sync nothing says what the storage holds. */
    public void fail(Throwable cause) {
        synchronized (this) {
            if (failure == null) {
                failure = Fault.of(cause);
                state = state == State.OPEN ? State.FAILED : state;
            }
        }
        listeners.forEach(Runnable::run);
    }

    /** Moves on to CLOSING or CLOSED. */
    public void advance(State next) {
        synchronized (this) {
            state = next;
        }
        listeners.forEach(Runnable::run);
    }

    public void requireReadable() {
        if (state == State.CLOSED) {
            throw closed();
        }
    }

    /** For a caller who has changed nothing yet. */
    public void requireWritable() throws Fault {
        State now = state;
        if (now == State.FAILED) {
            throw requireNonNull(failure).explained(true, "The log takes no changes until it is reopened");
        }
        if (now != State.OPEN) {
            throw closed();
        }
    }

    /** For a caller whose change is under way. */
    public void requireNotFailed() throws Fault {
        if (failure != null) {
            throw unknownOutcome();
        }
    }

    public Fault unknownOutcome() {
        return requireNonNull(failure).explained(false, "Reopen the log to see what it has kept");
    }

    public IllegalStateException closed() {
        return new IllegalStateException(location + ": the log is closed");
    }
}
