package io.forelog.bench;

import io.forelog.bench.Results.Workload;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One that takes turns at durable appends: a contender, or the direct bare loop. */
record Entrant(String title, Opener opener) {
    interface Opener {
        Log open(Path place) throws Exception;
    }

    static List<Entrant> of(List<Contender> contenders) {
        return contenders.stream()
                .map(contender -> new Entrant(contender.title, place -> contender.open(place, false)))
                .toList();
    }

    /** The contenders that sync. The direct bare loop enters whenever the buffered one does. */
    static List<Entrant> withBareLoops(Bench bench, Workload workload) {
        List<Contender> contenders = bench.entering(workload, Contender::syncs, Contender.BARE::equals);
        List<Entrant> entrants = new ArrayList<>(of(contenders));
        if (contenders.contains(Contender.BARE)) {
            entrants.add(new Entrant(DirectLog.TITLE, DirectLog::create));
        }
        return entrants;
    }

    /** Removes all other logs first. */
    Log openNew(Bench bench) throws Exception {
        bench.clean();
        return opener.open(bench.directory("log"));
    }
}
