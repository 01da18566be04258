package io.forelog.pekko;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigUtil;
import io.forelog.FencedException;
import io.forelog.LogException;
import io.forelog.LogLockedException;
import io.forelog.LogState;
import io.forelog.Options;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogView;
import java.time.Duration;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.pekko.actor.AbstractExtensionId;
import org.apache.pekko.actor.ClassicActorSystemProvider;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Extension;
import org.jspecify.annotations.Nullable;
import scala.concurrent.ExecutionContextExecutor;

/** An actor system's log, which its plug-ins share. It is opened when it is first needed, and closed with the system. Thread-safe. */
public final class ForelogPersistence implements Extension {
    private static final AbstractExtensionId<ForelogPersistence> ID = new AbstractExtensionId<>() {
        @Override
        public ForelogPersistence createExtension(ExtendedActorSystem system) {
            return new ForelogPersistence(system);
        }
    };

    /** For so long, those who come after a failed open get its error, in place of trying one after the other. */
    private static final long RETRY_NANOS = 1_000_000_000;

    /** Half of the time after which Pekko gives a write up. */
    private static final Duration MAX_FULL_WAIT = Duration.ofSeconds(5);

    /** It fits the smallest ring. */
    private static final int MAX_PIECE_BYTES = 64 << 10;

    final ExtendedActorSystem system;
    final ExecutionContextExecutor blocking;

    // Changed under `opening`.
    private final ReentrantLock opening = new ReentrantLock();
    private volatile @Nullable SharedLogView log;
    private volatile boolean terminated;
    private volatile int pieceBytes;
    /** Once the log was opened again: the entities that have recovered since. */
    private volatile @Nullable Set<String> recovered;

    private @Nullable LogException openFailure;
    private long openFailureNanos;

    private ForelogPersistence(ExtendedActorSystem system) {
        this.system = system;
        this.blocking = system.dispatchers().lookup("forelog.dispatcher");
        system.registerOnTermination((Runnable) this::close);
    }

    /**
     * Finds the extension.
     *
     * @param system a classic or a typed actor system
     * @return its one instance
     */
    public static ForelogPersistence get(ClassicActorSystemProvider system) {
        return ID.get(system);
    }

    /**
     * Returns the log, for its figures, a purge or its failure. The first call opens it, and so waits for as long as a standby must.
     * After a failure that was no takeover, the next recovery of an actor replaces it with a new one.
     *
     * @return the log, which the caller must not close
     * @throws LogException if it cannot be opened
     * @throws IllegalArgumentException if the configuration makes no sense
     * @throws IllegalStateException if {@code forelog.read-only} is on
     */
    public SharedLog log() throws LogException {
        if (view() instanceof SharedLog owned) {
            return owned;
        }
        throw new IllegalStateException("forelog.read-only is on, so this actor system can only run queries");
    }

    private SharedLogView view() throws LogException {
        SharedLogView open = log;
        return open == null ? open() : open;
    }

    /** For a recovery. The actors whose writes were in doubt have stopped, so they learn the outcome from a log that is opened again. */
    SharedLog logForRecovery(String persistenceId) throws LogException {
        viewForQuery();
        Set<String> since = recovered;
        if (since != null) {
            since.add(persistenceId);
        }
        return log();
    }

    /** False if the log was opened again during the actor's life, and so may have been repaired or restored behind its back. */
    boolean hasRecoveredFromThisLog(String persistenceId) {
        Set<String> since = recovered;
        return since == null || since.contains(persistenceId);
    }

    SharedLogView viewForQuery() throws LogException {
        SharedLogView open = view();
        return open.state() == LogState.OPEN ? open : open();
    }

    /** The size of the records that a snapshot is cut into, once the log is open. */
    int pieceBytes() {
        return pieceBytes;
    }

    private SharedLogView open() throws LogException {
        opening.lock();
        try {
            SharedLogView before = log;
            if (before != null
                    && before.state() == LogState.FAILED
                    && before instanceof SharedLog owned
                    && owned.failure().toCompletableFuture().join() instanceof FencedException fenced) {
                throw fenced; // What it can still read may be out of date.
            }
            if (before != null && (before.state() == LogState.OPEN || terminated)) {
                return before;
            }
            if (openFailure != null && System.nanoTime() - openFailureNanos < RETRY_NANOS) {
                throw openFailure;
            }
            try {
                return openInPlaceOf(before);
            } catch (LogException e) {
                openFailure = e;
                openFailureNanos = System.nanoTime();
                if (before != null && e instanceof LogLockedException) {
                    system.log()
                            .error(
                                    "The log counts as having an owner. If no other is running, restart the actor system");
                }
                throw e;
            }
        } finally {
            opening.unlock();
        }
    }

    private SharedLogView openInPlaceOf(@Nullable SharedLogView failed) throws LogException {
        Config config = system.settings().config().getConfig("forelog");
        String location = config.getString("location");
        if (location.isEmpty()) {
            throw new IllegalArgumentException("forelog.location is not set. Give it the directory of the log");
        }
        Options options = optionsOf(config.getConfig("options"));
        if (failed != null) {
            close(failed);
            recovered = ConcurrentHashMap.newKeySet();
            // A standby may have taken over during the trouble, and must not be replaced.
            Duration lease =
                    options.lease().compareTo(Duration.ofDays(1)) > 0 ? Duration.ofSeconds(1) : options.lease();
            options = options.withCreateIfMissing(false).withStandby(lease.multipliedBy(3));
        }
        SharedLogView opened = config.getBoolean("read-only")
                ? SharedLog.openView(location, options)
                : SharedLog.open(location, options);
        pieceBytes = (int) Math.min(MAX_PIECE_BYTES, options.batchLimit() / 2);
        log = opened;
        if (terminated) {
            close(opened);
        }
        return opened;
    }

    private Options optionsOf(Config config) {
        Properties properties = new Properties();
        config.entrySet()
                .forEach(entry -> properties.setProperty(
                        String.join(".", ConfigUtil.splitPath(entry.getKey())), config.getString(entry.getKey())));
        Options configured = Options.from(properties);
        Options options = system.settings()
                .setup()
                .get(ForelogSetup.class)
                .map(setup -> setup.change.apply(configured))
                .orElse(configured);
        if (!options.retentionAge().equals(Options.defaults().retentionAge())
                || options.retentionRecords() != Options.defaults().retentionRecords()) {
            throw new IllegalArgumentException(
                    "forelog.options has a retention, which would remove events that a recovery needs. Let the entities delete their events");
        }
        if (options.fullWait().compareTo(MAX_FULL_WAIT) > 0) {
            throw new IllegalArgumentException("forelog.options.full-wait may be " + MAX_FULL_WAIT.toSeconds()
                    + "s at most, since a write that waits holds up the deletions that would make room");
        }
        return options;
    }

    private void close() {
        terminated = true;
        SharedLogView open = log;
        if (open != null) {
            close(open);
        }
    }

    private void close(SharedLogView open) {
        try {
            open.close();
        } catch (LogException e) {
            system.log().error(e, "The log was not closed cleanly");
        }
    }

    /** Runs work that blocks, and so must keep off the threads of actors and of the log's callbacks. */
    <T> CompletableFuture<T> call(Callable<T> work) {
        return compose(() -> CompletableFuture.completedFuture(work.call()));
    }

    <T> CompletableFuture<T> compose(Callable<CompletionStage<T>> work) {
        return CompletableFuture.supplyAsync(() -> Futures.attempt(work), blocking)
                .thenCompose(stage -> stage);
    }
}
