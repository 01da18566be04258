package io.forelog.bench;

import io.forelog.Forelog;
import io.forelog.Options;
import io.forelog.bench.Results.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;

/** The latency of 2,000 durable appends a second. Each counts from when it was due, so a stall counts for all it delays. */
final class FixedRate {
    static final Workload P99 = new Workload("2,000 appends a second, p99", "µs");
    static final Workload P999 = new Workload("2,000 appends a second, p99.9", "µs");

    private static final Workload REMOVED =
            new Workload("2,000 appends a second, removed by retention", "records a turn");
    private static final long PERIOD_NANOS = 500_000;
    private static final int APPENDS_A_SEGMENT = 5000;
    private static final byte[] VALUE = Bench.value(256);

    /** Parking overshoots, so this much of each wait is spent spinning. */
    private static final long SPIN_NANOS = 150_000;

    private FixedRate() {}

    static void run(Bench bench) throws Exception {
        long segmentBytes = APPENDS_A_SEGMENT * bytesAnAppend(bench);
        List<Entrant> entering = Entrant.withBareLoops(bench, P99).stream()
                .map(entrant -> entrant.title().equals(Contender.FORELOG.title)
                        ? new Entrant(entrant.title(), place -> atItsRetention(place, segmentBytes))
                        : entrant)
                .toList();
        entering.forEach(entrant -> bench.results.series(P999, entrant.title()));
        Bench.inTurns(1, entering, entrant -> {
            try (Log log = entrant.openNew(bench)) {
                paced(log, 2 * APPENDS_A_SEGMENT, 0);
            }
        });
        Bench.inTurns(bench.rounds, entering, entrant -> turn(bench, entrant));
    }

    private static void turn(Bench bench, Entrant entrant) throws Exception {
        try (Log log = entrant.openNew(bench)) {
            paced(log, 200, PERIOD_NANOS);
            long first = log instanceof ForelogLog own ? own.log.firstSequence() : 0;
            Histogram nanos = paced(log, (bench.quick ? 1 : 2) * APPENDS_A_SEGMENT, PERIOD_NANOS);
            bench.results.add(P99, entrant.title(), nanos.getValueAtPercentile(99) / 1e3);
            bench.results.add(P999, entrant.title(), nanos.getValueAtPercentile(99.9) / 1e3);
            bench.results.series(P99, entrant.title()).nanos.add(nanos);
            if (log instanceof ForelogLog own) {
                bench.results.add(REMOVED, entrant.title(), (double) (own.log.firstSequence() - first));
            }
        }
    }

    private static long bytesAnAppend(Bench bench) throws IOException {
        try (Forelog log = Forelog.open(bench.directory("sample"))) {
            for (int i = 0; i < 500; i++) {
                log.append(VALUE);
            }
            return log.stats().bytes() / 500;
        }
    }

    /** A log that is halfway to its next roll, and so full that each roll makes retention remove a segment. */
    private static Log atItsRetention(Path place, long segmentBytes) throws Exception {
        ForelogLog own = new ForelogLog(Forelog.open(
                place, Options.defaults().withSegmentSize(segmentBytes).withRetentionBytes(2 * segmentBytes)));
        for (int tenth = 0; tenth < 44; tenth++) {
            Bench.fill(own, VALUE.length, segmentBytes / 10);
        }
        own.log.applyRetention();
        own.log.awaitDeletions();
        return own;
    }

    private static Histogram paced(Log log, int appends, long periodNanos) throws Exception {
        Histogram nanos = new Histogram(TimeUnit.HOURS.toNanos(1), 3);
        long due = System.nanoTime();
        for (int i = 0; i < appends; i++) {
            due += periodNanos;
            waitUntil(due);
            log.append(VALUE);
            nanos.recordValue(System.nanoTime() - due);
        }
        return nanos;
    }

    private static void waitUntil(long due) {
        for (long left = due - System.nanoTime(); left > 0; left = due - System.nanoTime()) {
            if (left > SPIN_NANOS) {
                LockSupport.parkNanos(left - SPIN_NANOS);
            } else {
                Thread.onSpinWait();
            }
        }
    }
}
