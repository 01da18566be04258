package io.forelog.owner;

import io.forelog.connection.BackgroundFailures;
import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.pool.IoTask;
import java.io.IOException;

/** Background work that runs now and then while the log is open, one run at a time, and less often while it fails. */
final class PeriodicJob {
    private static final int MOST_PERIODS_SKIPPED = 31;

    private final String name;
    private final Connection connection;
    private final BackgroundFailures failures;
    private final IoTask work;
    private final long periodMillis;

    // Guarded by this.
    private boolean running;
    private boolean wantedAgain;
    private int periodsToSkip;
    private int periodsSkipped;

    PeriodicJob(String name, Connection connection, BackgroundFailures failures, IoTask work) {
        this.name = name;
        this.connection = connection;
        this.failures = failures;
        this.work = work;
        // Cursors and commits come from other processes, so waiting for them means looking again.
        this.periodMillis = 25 * connection.storage().traits().pollInterval().toMillis();
    }

    /** Runs it soon, and then periodically. */
    synchronized void start() {
        if (isOpen()) {
            if (!running && periodsSkipped++ >= periodsToSkip) {
                runSoon();
            }
            connection.workers().schedule(this::start, periodMillis);
        }
    }

    synchronized void runSoon() {
        wantedAgain = running;
        if (!running) {
            connection.workers().execute(this::run);
            running = true;
        }
    }

    private boolean isOpen() {
        return connection.life().state() == LifeCycle.State.OPEN;
    }

    private void run() {
        Exception error = null;
        try {
            work.run();
        } catch (IOException | RuntimeException e) {
            error = e;
        } catch (OutOfMemoryError e) {
            error = new IOException("out of memory", e);
        } finally {
            if (isOpen()) {
                failures.ended(name, error);
            }
            ended(error != null);
        }
    }

    private synchronized void ended(boolean failed) {
        running = false;
        periodsSkipped = 0;
        periodsToSkip = failed ? Math.min(MOST_PERIODS_SKIPPED, 2 * periodsToSkip + 1) : 0;
        if (wantedAgain && isOpen()) {
            runSoon();
        }
    }
}
