package io.forelog.upkeep;

import io.forelog.format.Ownership;
import io.forelog.format.SegmentEntry;
import io.forelog.read.ReadAccess;
import io.forelog.state.BackgroundFailures;
import io.forelog.state.Connection;
import io.forelog.state.Exclusion;
import io.forelog.state.LifeCycle;
import io.forelog.state.OwnerState;
import io.forelog.state.Reaper;
import io.forelog.write.LogWriter;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;

/** The parts of an open, owned log, and the order in which they close. */
public final class Owner {
    private final Connection connection;
    private final OwnerState state;
    private final LogWriter writer;
    private final Reaper reaper;
    private final ReadAccess access;
    private final Removal removal;
    private final Retention retention;
    private final Compaction compaction;
    private final BackgroundFailures failures;
    private final Opening.Findings findings;
    private final ReentrantLock closing = new ReentrantLock();

    Owner(
            Connection connection,
            OwnerState state,
            LogWriter writer,
            Reaper reaper,
            BackgroundFailures failures,
            OwnerSettings settings,
            Opening.Findings findings) {
        this.failures = failures;
        this.connection = connection;
        this.state = state;
        this.writer = writer;
        this.reaper = reaper;
        this.findings = findings;
        this.access = new ReadAccess(connection, state, settings.readAheadBytes());
        this.removal = new Removal(access, state, writer, reaper);
        this.retention = new Retention(
                access, removal, settings.retention(), settings.write().clock());
        Rewriting rewriting =
                new Rewriting(access, state, writer, reaper, settings.write().clock());
        this.compaction = new Compaction(access, state, rewriting, removal, settings);
        Chore trimming = new Chore(BackgroundFailures.RETENTION, connection, failures, retention::apply);
        writer.cleanWith(
                new RoomMaker(this, rewriting, settings), settings.retention().any() ? trimming::runSoon : () -> {});
        if (settings.retention().any()) {
            trimming.start();
        }
        if (settings.compaction().inBackground()) {
            new Chore(BackgroundFailures.COMPACTION, connection, failures, compaction::runIfWorthwhile).start();
        }
    }

    public LogWriter writer() {
        return writer;
    }

    public Reaper reaper() {
        return reaper;
    }

    public ReadAccess access() {
        return access;
    }

    public Removal removal() {
        return removal;
    }

    public Retention retention() {
        return retention;
    }

    public Compaction compaction() {
        return compaction;
    }

    public BackgroundFailures failures() {
        return failures;
    }

    public Opening.Findings findings() {
        return findings;
    }

    /** Any number of threads may call this. Each returns when the log is closed; only the first can fail. */
    public void close() throws IOException {
        closing.lock();
        try {
            if (connection.life().state() != LifeCycle.State.CLOSED) {
                shutDown();
            }
        } finally {
            closing.unlock();
            // Without the lock, since a callback may close the log too.
            writer.completeFutures();
            connection.workers().close();
        }
    }

    private void shutDown() throws IOException {
        LifeCycle life = connection.life();
        life.advance(LifeCycle.State.CLOSING);
        try {
            removal.awaitQuiet();
            if (writer.close()) {
                throw life.unknownOutcome();
            }
            if (life.failure() == null) {
                markClosed();
            }
        } finally {
            state.release();
            reaper.close();
            failures.close();
            connection.releaseStorage();
        }
    }

    private void markClosed() throws IOException {
        SegmentEntry active = state.known().current().active();
        boolean tidiesFirst = Exclusion.of(connection.storage()).tidiesBeforeClosing();
        if (active != null && tidiesFirst) {
            reaper.tidy(active.stored());
            reaper.close();
        }
        state.update(manifest -> manifest.with(manifest.owner().with(Ownership.Status.CLOSED)));
        if (active != null && !tidiesFirst) {
            reaper.tidy(active.stored());
        }
    }
}
