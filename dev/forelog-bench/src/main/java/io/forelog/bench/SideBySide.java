package io.forelog.bench;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.HdrHistogram.Histogram;

/** Logs that are all open for a round and take many short turns in it, so that a slow spell of the machine hits all alike. */
final class SideBySide implements Closeable {
    /** An open log, and the nanoseconds of its appends in this round. */
    record Player(String title, Log log, Histogram nanos) {}

    final List<Player> players = new ArrayList<>();

    /** Removes all other logs first. */
    SideBySide(Bench bench, List<Entrant> entering) throws Exception {
        bench.clean();
        for (Entrant entrant : entering) {
            Log log = entrant.opener().open(bench.directory("log" + players.size()));
            players.add(new Player(entrant.title(), log, new Histogram(3)));
            log.append(Bench.value(256)); // Makes its first file.
        }
        bench.settle();
    }

    @Override
    public void close() throws IOException {
        for (Player player : players) {
            player.log.close();
        }
    }
}
