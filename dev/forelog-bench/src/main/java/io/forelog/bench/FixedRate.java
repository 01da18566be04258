package io.forelog.bench;

import io.forelog.Forelog;
import io.forelog.Options;
import io.forelog.bench.Results.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** The latency of 2,000 durable appends a second. Each counts from when it was due, so a stall counts for all it delays. */
final class FixedRate {
    static final Workload P99 = new Workload("2,000 appends a second, p99", "µs");
    static final Workload P999 = new Workload("2,000 appends a second, p99.9", "µs");

    private static final Workload REMOVED =
            new Workload("2,000 appends a second, removed by retention", "records a round");
    private static final long PERIOD_NANOS = 500_000;
    private static final int APPENDS_A_SEGMENT = 5000;
    private static final int APPENDS_A_TURN = 250;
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
        try (SideBySide open = new SideBySide(bench, entering)) {
            Bench.inTurns(1, open.players, player -> paced(player, 2 * APPENDS_A_SEGMENT, 0));
        }
        for (int round = 0; round < bench.rounds; round++) {
            try (SideBySide open = new SideBySide(bench, entering)) {
                round(bench, open.players);
            }
        }
    }

    private static void round(Bench bench, List<SideBySide.Player> players) throws Exception {
        Map<ForelogLog, Long> firsts = new HashMap<>();
        for (SideBySide.Player player : players) {
            paced(player, APPENDS_A_TURN, PERIOD_NANOS);
            player.nanos().reset();
            if (player.log() instanceof ForelogLog own) {
                firsts.put(own, own.log.firstSequence());
            }
        }
        int turns = (bench.quick ? 1 : 2) * APPENDS_A_SEGMENT / APPENDS_A_TURN;
        Bench.inTurns(turns, players, player -> paced(player, APPENDS_A_TURN, PERIOD_NANOS));
        for (SideBySide.Player player : players) {
            bench.results.add(P99, player.title(), player.nanos().getValueAtPercentile(99) / 1e3);
            bench.results.add(P999, player.title(), player.nanos().getValueAtPercentile(99.9) / 1e3);
            bench.results.series(P99, player.title()).nanos.add(player.nanos());
        }
        for (Map.Entry<ForelogLog, Long> first : firsts.entrySet()) {
            bench.results.add(REMOVED, Contender.FORELOG.title, (double)
                    (first.getKey().log.firstSequence() - first.getValue()));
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

    private static void paced(SideBySide.Player player, int appends, long periodNanos) throws Exception {
        long due = System.nanoTime();
        for (int i = 0; i < appends; i++) {
            due += periodNanos;
            waitUntil(due);
            player.log().append(VALUE);
            player.nanos().recordValue(System.nanoTime() - due);
        }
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
