package io.forelog.spark;

import io.forelog.Forelog;
import io.forelog.LogStats;
import io.forelog.LogView;
import io.forelog.NoSuchLogException;
import io.forelog.spark.JournalEntry.Phase;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Makes the writes of many tasks to many logs one step. It is a log of its own below the root, in which the driver notes
 * the phases of each <em>round</em>: one batch write, or one try at a micro-batch.
 *
 * <ol>
 *   <li>OPEN. A task becomes the owner of its log, <em>then</em> sees that its round is still open, and only then removes
 *       what is not committed and adds its rows.
 *   <li>CLOSED, when all tasks have reported. A task that Spark has given up on may still be running. If it takes a log from
 *       now on, it changes nothing. If it has taken one before, the log's epoch shows that, and the driver takes the log
 *       from it. Then the driver sees that each log still has what was reported.
 *   <li>DECIDED, with those ends. This is the commit point: after a crash the next round commits them first, and the
 *       micro-batch is not written again, since Spark may split it differently.
 *   <li>DONE, once each log is committed.
 * </ol>
 */
final class Journal {
    static final String NAME = "_spark";

    private static final int MOST_THREADS = 16;

    /**
     * A round is known by the sequence of its first entry.
     *
     * @param lastEpoch the query's micro-batches up to this one have been written already
     */
    record Round(String journalId, long sequence, long lastEpoch) implements Serializable {}

    private final WriteOptions options;
    private final String location;

    Journal(WriteOptions options) {
        this.options = options;
        this.location = options.locationOf(NAME);
    }

    /** A batch write has no query. */
    Round open(@Nullable String query) {
        return own(log -> {
            JournalEntry last = last(log);
            if (last.phase() == Phase.DECIDED) {
                finish(log, last);
            }
            long lastEpoch = query == null ? -1 : last.epochs().getOrDefault(query, -1L);
            return new Round(log.id().toString(), log.append(last.in(Phase.OPEN).encode()), lastEpoch);
        });
    }

    /** For a task. */
    void requireOpen(Round round) throws IOException {
        try (Views.Loan loan =
                Views.borrow(location, UUID.fromString(round.journalId), options.forStorage(), KeySettings.NONE)) {
            requireOpen(round, loan.view());
        }
    }

    private void requireOpen(Round round, LogView log) throws IOException {
        if (!log.id().toString().equals(round.journalId) || log.nextSequence() != round.sequence + 1) {
            throw new IOException(
                    options.root() + ": this write is over, or another has begun. A root takes one write at a time.");
        }
    }

    void commit(Round round, @Nullable String query, long epoch, List<PartEnd> ends) {
        own(log -> {
            finish(log, decide(log, round, query, epoch, ends));
            return true;
        });
    }

    JournalEntry decide(Forelog log, Round round, @Nullable String query, long epoch, List<PartEnd> ends)
            throws IOException {
        requireOpen(round, log);
        JournalEntry last = last(log);
        log.append(last.in(Phase.CLOSED).encode());
        forEach(ends, this::secure);
        JournalEntry decided = last.decided(query, epoch, ends);
        log.append(decided.encode());
        return decided;
    }

    private void secure(PartEnd end) throws IOException {
        try (Views.Loan loan = borrow(end)) {
            LogStats stats = loan.view().undatedStats();
            if (stats.epoch() != end.epoch) {
                stats = OwnedLog.once(
                        loan.view().toString(), options.forStorage().withCreateIfMissing(false), Forelog::stats);
            }
            if (!end.isIn(stats)) {
                throw new IOException(
                        loan.view()
                                + ": a task that Spark had given up on has removed this write's records. Nothing was committed, so run it again.");
            }
        }
    }

    private void finish(Forelog log, JournalEntry decided) throws IOException {
        forEach(decided.ends(), this::commitPart);
        log.trimBefore(log.append(decided.in(Phase.DONE).encode()));
    }

    /** Only a person can have taken the records away since they were secured. That must not stop the sink for good. */
    private void commitPart(PartEnd end) throws IOException {
        try (Views.Loan loan = borrow(end)) {
            if (end.isIn(loan.view().undatedStats())) {
                loan.view().commitBefore(end.sequence);
                return;
            }
        } catch (NoSuchLogException | Views.Replaced e) {
            // Told below.
        }
        Warnings.say(options.locationOf(end.name)
                + ": the log was deleted or truncated before the last write to it was committed");
    }

    private Views.Loan borrow(PartEnd end) throws IOException {
        return Views.borrow(
                options.locationOf(end.name), UUID.fromString(end.logId), options.forStorage(), KeySettings.NONE);
    }

    private static JournalEntry last(Forelog log) throws IOException {
        long next = log.nextSequence();
        return next == log.firstSequence()
                ? JournalEntry.NONE
                : JournalEntry.decode(
                        Objects.requireNonNullElse(log.read(next - 1).value(), new byte[0]));
    }

    /** Spark never says that a query has ended, so the journal is open for one step only. */
    private <T> T own(OwnedLog.Use<T> use) {
        return Io.call(() -> OwnedLog.once(location, options.forStorage().withSegmentSize(64 << 10), use));
    }

    private interface Step {
        void on(PartEnd end) throws IOException;
    }

    /** Side by side, since on S3 each takes several requests. */
    private static void forEach(List<PartEnd> ends, Step step) throws IOException {
        ExecutorService threads = Executors.newFixedThreadPool(MOST_THREADS);
        try {
            List<Callable<Boolean>> tasks = ends.stream()
                    .<Callable<Boolean>>map(end -> () -> {
                        step.on(end);
                        return true;
                    })
                    .toList();
            for (Future<Boolean> done : threads.invokeAll(tasks)) {
                done.get();
            }
        } catch (ExecutionException e) {
            throw new IOException(
                    String.valueOf(e.getCause() == null ? e : e.getCause().getMessage()), e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the query was stopped");
        } finally {
            threads.shutdown();
        }
    }
}
