package io.forelog.pekko;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.LogBatch;
import io.forelog.LogException;
import io.forelog.UnexpectedSequenceException;
import io.forelog.streams.Changes;
import io.forelog.streams.SharedLog;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.persistence.AtomicWrite;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.journal.Tagged;
import scala.jdk.javaapi.CollectionConverters;

/**
 * An atomic write, serialized. The event with number <i>n</i> has the sequence <i>n</i> - 1 in its entity's stream. So the stream's end is the
 * highest number, also when all is deleted, and the log itself refuses a number that is taken.
 */
final class EventWrite {
    /** Each missing number takes a record. */
    private static final int MAX_GAP = 1 << 20;

    private record Tagging(String tag, TagIndex.Pointer pointer) {}

    private final String persistenceId;
    private final String stream;
    private final long first;
    private final LogBatch events = new LogBatch();
    private final List<Tagging> taggings = new ArrayList<>();

    /** Whatever this throws rejects the write. */
    EventWrite(AtomicWrite write, Payloads payloads) throws IOException {
        persistenceId = write.persistenceId();
        stream = StreamNames.events(persistenceId);
        first = write.lowestSequenceNr() - 1;
        for (PersistentRepr event : CollectionConverters.asJava(write.payload())) {
            long sequence = first + events.size();
            if (sequence < 0 || event.sequenceNr() != sequence + 1) {
                throw new IllegalArgumentException(
                        "the numbers of an atomic write must be positive and follow one another");
            }
            Object payload = event.payload();
            if (payload instanceof Tagged tagged) {
                payload = tagged.payload();
                for (String tag : CollectionConverters.asJava(tagged.tags())) {
                    taggings.add(new Tagging(tag, new TagIndex.Pointer(persistenceId, sequence)));
                }
            }
            payloads.addEvent(events, event, payload);
        }
    }

    /** The write has its place in the log's order when this returns. It throws an {@link IllegalArgumentException} if it is too large. */
    CompletableFuture<Void> enter(SharedLog log, boolean maySkip) throws LogException {
        CompletableFuture<Void> durable = log.applyAsync(withEvents(new Changes().expectNext(stream, first), first));
        Throwable refusal = durable.isCompletedExceptionally()
                ? durable.handle((none, error) -> Futures.causeOf(error)).join()
                : null;
        if (!(refusal instanceof UnexpectedSequenceException other)) {
            return durable;
        }
        long next = other.actual();
        boolean isEmpty = next == log.stream(stream).firstSequence();
        if (next > first || (first - next > MAX_GAP && !isEmpty)) {
            return CompletableFuture.failedFuture(new IllegalStateException(
                    "the entity " + persistenceId + " writes event " + (first + 1) + ", but its highest is " + next
                            + (next > first
                                    ? ". Is a second actor running under that persistence id?"
                                    : ", which is more than " + MAX_GAP + " before"),
                    other));
        }
        if (!maySkip) {
            return CompletableFuture.failedFuture(new IllegalStateException(
                    "the entity " + persistenceId + " writes event " + (first + 1)
                            + ", but the log was opened again, and has only " + next + ". Start its actor again",
                    other));
        }
        Changes changes = new Changes().expectNext(stream, next);
        if (isEmpty) {
            changes.reset(stream, first);
        } else {
            LogBatch gap = new LogBatch();
            for (long sequence = next; sequence < first; sequence++) {
                gap.add(new byte[0]);
            }
            changes.add(stream, gap);
        }
        return log.applyAsync(withEvents(changes, next));
    }

    private Changes withEvents(Changes changes, long nextBefore) {
        changes.add(stream, events);
        if (nextBefore == 0) {
            changes.add(StreamNames.IDS, persistenceId.getBytes(UTF_8));
        }
        taggings.forEach(tagging -> tagging.pointer.addTo(changes, tagging.tag));
        return changes;
    }
}
