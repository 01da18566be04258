package io.forelog.owner;

import io.forelog.cleanup.CleanupTools;
import io.forelog.cleanup.CleanupWhenFull;
import io.forelog.cleanup.Compaction;
import io.forelog.cleanup.Joining;
import io.forelog.cleanup.Retention;
import io.forelog.connection.BackgroundFailures;
import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.edit.LogEditor;
import io.forelog.format.Ownership;
import io.forelog.format.SegmentEntry;
import io.forelog.manifest.Exclusion;
import io.forelog.manifest.OwnerState;
import io.forelog.manifest.SpaceReclaimer;
import io.forelog.pool.IoTask;
import io.forelog.read.ReadAccess;
import io.forelog.rewrite.SegmentRewriter;
import io.forelog.write.LogWriter;
import java.io.IOException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.locks.ReentrantLock;

/** The parts of an open, owned log, and the order in which they close. */
public final class Owner {
    private final Connection connection;
    private final OwnerState state;
    private final LogWriter writer;
    private final SpaceReclaimer reclaimer;
    private final ReadAccess access;
    private final LogEditor editor;
    private final CleanupTools tools;
    private final Retention retention;
    private final Compaction compaction;
    private final Joining joining;
    private final BackgroundFailures failures;
    private final Opening.Findings findings;
    private final ReentrantLock closing = new ReentrantLock();
    private final Deque<Runnable> beforeClosing = new ConcurrentLinkedDeque<>();

    Owner(
            Connection connection,
            OwnerState state,
            LogWriter writer,
            SpaceReclaimer reclaimer,
            BackgroundFailures failures,
            OwnerSettings settings,
            Opening.Findings findings) {
        this.failures = failures;
        this.connection = connection;
        this.state = state;
        this.writer = writer;
        this.reclaimer = reclaimer;
        this.findings = findings;
        this.access = new ReadAccess(connection, state, settings.readAheadBytes())
                .withCursorLimit(settings.retention().cursorBytes());
        this.editor = new LogEditor(access, state, writer, reclaimer);
        SegmentRewriter rewriter = new SegmentRewriter(
                access, state, writer, reclaimer, settings.write().clock());
        this.tools = new CleanupTools(access, state, writer, editor, rewriter, reclaimer, settings.write());
        this.retention = new Retention(tools, settings.retention());
        this.compaction = new Compaction(tools, settings.compaction());
        PeriodicJob trimming = new PeriodicJob(BackgroundFailures.RETENTION, connection, failures, retention::apply);
        this.joining = new Joining(tools, settings.retention());
        PeriodicJob joins = new PeriodicJob(BackgroundFailures.JOINING, connection, failures, joining::run);
        writer.makeRoomWith(new CleanupWhenFull(tools, retention, compaction));
        writer.afterEachRoll(() -> {
            if (settings.retention().any()) {
                trimming.runSoon();
            }
            if (joining.mayBeDue()) {
                joins.runSoon();
            }
        });
        TailSaver tailSaver = new TailSaver(connection, state, editor);
        writer.afterEachFlush(bytes -> tailSaver.flushed());
        if (settings.retention().any()) {
            trimming.start();
        }
        if (settings.compaction().inBackground()) {
            new PeriodicJob(BackgroundFailures.COMPACTION, connection, failures, compaction::runIfWorthwhile).start();
        }
    }

    public LogWriter writer() {
        return writer;
    }

    public OwnerState state() {
        return state;
    }

    /** Adds a task that runs when the log is closed, while it still takes changes. The one that was added last runs first. */
    public void beforeClosing(Runnable task) {
        beforeClosing.push(task);
    }

    /** Starts background work that runs now and then. What this returns has it run soon. */
    public Runnable startJob(String name, IoTask work) {
        PeriodicJob job = new PeriodicJob(name, connection, failures, work);
        job.start();
        return job::runSoon;
    }

    public CleanupTools tools() {
        return tools;
    }

    public SpaceReclaimer reclaimer() {
        return reclaimer;
    }

    public ReadAccess access() {
        return access;
    }

    public LogEditor editor() {
        return editor;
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
        connection.storage().beginClosing();
        beforeClosing.forEach(Runnable::run);
        joinOnce();
        life.advance(LifeCycle.State.CLOSING);
        try {
            editor.awaitQuiet();
            if (writer.close()) {
                throw life.unknownOutcome();
            }
            if (life.failure() == null) {
                markClosed();
            }
        } finally {
            state.release();
            reclaimer.close();
            failures.close();
            connection.releaseStorage();
        }
    }

    /** An owner that lives for a moment each time, as a command does, would never get to join in the background. */
    private void joinOnce() {
        try {
            if (joining.mayBeDue() && writer.hasRolled() && connection.life().state() == LifeCycle.State.OPEN) {
                joining.step();
            }
        } catch (IOException | RuntimeException e) {
            failures.ended(BackgroundFailures.JOINING, e);
        }
    }

    private void markClosed() throws IOException {
        SegmentEntry active = state.known().current().active();
        boolean tidiesFirst = Exclusion.of(connection.storage()).tidiesBeforeClosing();
        if (active != null && tidiesFirst) {
            reclaimer.tidy(active.stored());
            reclaimer.close();
        }
        state.update(manifest -> manifest.with(manifest.owner().with(Ownership.Status.CLOSED)));
        if (active != null && !tidiesFirst) {
            reclaimer.tidy(active.stored());
        }
    }
}
