package io.forelog.pekko;

import io.forelog.LogException;
import io.forelog.LogReader;
import io.forelog.LogState;
import io.forelog.streams.Changes;
import io.forelog.streams.LogStream;
import io.forelog.streams.SharedLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.pekko.persistence.AtomicWrite;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.journal.japi.AsyncWriteJournal;
import scala.concurrent.Future;

/** The plug-in {@code forelog.journal}. Pekko makes it, and calls it from one thread. */
final class Journal extends AsyncWriteJournal {
    private static final Duration SWEEP_DELAY = Duration.ofMinutes(1);

    private final ForelogPersistence store = ForelogPersistence.get(context().system());
    private final Payloads payloads = new Payloads(context().system());
    private final AtomicBoolean sweepIsDue = new AtomicBoolean();

    @Override
    public Future<Iterable<Optional<Exception>>> doAsyncWriteMessages(Iterable<AtomicWrite> writes) {
        return Futures.toScala(() -> {
            SharedLog log = store.log();
            List<Optional<Exception>> rejections = new ArrayList<>();
            CompletableFuture<Void> last = CompletableFuture.completedFuture(null);
            for (AtomicWrite write : writes) {
                try {
                    CompletableFuture<Void> entered = new EventWrite(write, payloads)
                            .enter(log, store.hasRecoveredFromThisLog(write.persistenceId()));
                    rejections.add(Optional.empty());
                    last = entered; // It succeeds only if all before it are durable.
                } catch (LogException e) {
                    throw e;
                } catch (Exception e) {
                    if (log.state() != LogState.OPEN) {
                        throw e;
                    }
                    rejections.add(Optional.of(e));
                }
                if (last.isCompletedExceptionally()) {
                    break; // Later events must not be stored without this one.
                }
            }
            return last.thenApply(none -> rejections);
        });
    }

    /** It waits for the writes that are under way, as those of the actor's last life. */
    @Override
    public Future<Long> doAsyncReadHighestSequenceNr(String persistenceId, long from) {
        return Futures.toScala(
                () -> store.compose(() -> store.logForRecovery(persistenceId).stream(StreamNames.events(persistenceId))
                        .syncAsync()));
    }

    @Override
    public Future<Void> doAsyncReplayMessages(
            String persistenceId, long from, long to, long max, Consumer<PersistentRepr> replayed) {
        return Futures.toScala(() -> store.call(() -> {
            LogStream stream = store.log().stream(StreamNames.events(persistenceId));
            long start = Math.max(from - 1, stream.firstSequence());
            try (LogReader reader = stream.reader(start, Math.max(start, to))) {
                for (long left = max; left > 0 && reader.next(); ) {
                    PersistentRepr event = payloads.event(persistenceId, reader);
                    if (event != null) {
                        replayed.accept(event);
                        left--;
                    }
                }
            }
            return null;
        }));
    }

    @Override
    public Future<Void> doAsyncDeleteMessagesTo(String persistenceId, long to) {
        return Futures.toScala(() -> {
            SharedLog log = store.log();
            String name = StreamNames.events(persistenceId);
            return log.stream(name)
                    .syncAsync()
                    .thenComposeAsync(
                            highest ->
                                    log.applyAsync(new Changes().trimBefore(name, Math.max(0, Math.min(to, highest)))),
                            store.blocking)
                    .thenRun(this::sweepSoon);
        });
    }

    private void sweepSoon() {
        if (sweepIsDue.compareAndSet(false, true)) {
            store.system.scheduler().scheduleOnce(SWEEP_DELAY, this::sweep, store.blocking);
        }
    }

    private void sweep() {
        sweepIsDue.set(false);
        try {
            SharedLog log = store.log();
            // The scheduler also runs its tasks when the system ends.
            if (log.state() == LogState.OPEN) {
                TagIndex.sweep(log);
            }
        } catch (LogException | IllegalStateException e) {
            store.system.log().warning("The tags of deleted events stay until the next deletion: {}", e.getMessage());
        }
    }
}
