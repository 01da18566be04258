package io.forelog.pekko;

import io.forelog.pekko.Payloads.Described;
import io.forelog.pekko.SnapshotStream.Entry;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.pekko.persistence.SelectedSnapshot;
import org.apache.pekko.persistence.SnapshotMetadata;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;
import org.apache.pekko.persistence.snapshot.japi.SnapshotStore;
import scala.concurrent.Future;

/** The plug-in {@code forelog.snapshot-store}. Pekko makes it, and calls it from one thread. */
final class Snapshots extends SnapshotStore {
    private final ForelogPersistence store = ForelogPersistence.get(context().system());
    private final Payloads payloads = new Payloads(context().system());

    /** The last operation of each entity that has one under way. */
    private final Map<String, CompletableFuture<?>> running = new ConcurrentHashMap<>();

    @Override
    public Future<Optional<SelectedSnapshot>> doLoadAsync(String persistenceId, SnapshotSelectionCriteria criteria) {
        return inTurn(persistenceId, () -> {
            SnapshotStream stream = new SnapshotStream(store.logForRecovery(persistenceId), persistenceId);
            Entry entry = stream.latest(matching(persistenceId, criteria)).orElse(null);
            if (entry == null) {
                return CompletableFuture.completedFuture(Optional.empty());
            }
            Described found = payloads.snapshot(stream.read(entry));
            SnapshotMetadata metadata =
                    new SnapshotMetadata(persistenceId, entry.number(), entry.timestamp(), found.metadata());
            return CompletableFuture.completedFuture(Optional.of(new SelectedSnapshot(metadata, found.payload())));
        });
    }

    @Override
    public Future<Void> doSaveAsync(SnapshotMetadata metadata, Object snapshot) {
        String id = metadata.persistenceId();
        return inTurn(
                id,
                () -> new SnapshotStream(store.log(), id)
                        .save(
                                metadata.sequenceNr(),
                                metadata.timestamp(),
                                payloads.bytesOfSnapshot(new Described(snapshot, metadata.metadata())),
                                store.pieceBytes()));
    }

    /** A timestamp of 0 stands for any. */
    @Override
    public Future<Void> doDeleteAsync(SnapshotMetadata metadata) {
        return delete(
                metadata.persistenceId(),
                entry -> entry.number() == metadata.sequenceNr()
                        && (metadata.timestamp() == 0 || entry.timestamp() == metadata.timestamp()));
    }

    @Override
    public Future<Void> doDeleteAsync(String persistenceId, SnapshotSelectionCriteria criteria) {
        return delete(persistenceId, matching(persistenceId, criteria));
    }

    private Future<Void> delete(String persistenceId, Predicate<Entry> unwanted) {
        return inTurn(persistenceId, () -> new SnapshotStream(store.log(), persistenceId).delete(unwanted));
    }

    private static Predicate<Entry> matching(String persistenceId, SnapshotSelectionCriteria criteria) {
        return entry -> criteria.matches(new SnapshotMetadata(persistenceId, entry.number(), entry.timestamp()));
    }

    /** Runs the operation when the entity's earlier ones have ended. */
    private <T> Future<T> inTurn(String persistenceId, Callable<CompletionStage<T>> operation) {
        CompletableFuture<T> own = running.getOrDefault(persistenceId, CompletableFuture.completedFuture(null))
                .handle((result, error) -> operation)
                .thenCompose(store::compose);
        running.put(persistenceId, own);
        return Futures.toScala(() -> own.whenComplete((result, error) -> running.remove(persistenceId, own)));
    }
}
