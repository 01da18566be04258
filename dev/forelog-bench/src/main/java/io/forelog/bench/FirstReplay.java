package io.forelog.bench;

import io.forelog.bench.Results.Workload;
import java.nio.file.Path;
import java.util.List;

/** The first replay in a new JVM, which is what recovery is. The files are in the page cache, and opening is not timed. */
final class FirstReplay {
    static final Workload RATE = new Workload("replay of the first GiB in a new JVM", "MB/s");

    private FirstReplay() {}

    static void run(Bench bench) throws Exception {
        List<Contender> entering =
                bench.entering(RATE, List.of(Contender.FORELOG, Contender.KAFKA)::contains, any -> true);
        for (Contender contender : entering) {
            try (Log log = contender.open(bench.directory(contender), true)) {
                Bench.fill(log, 256, Bench.GIB);
            }
        }
        bench.settle();
        Bench.inTurns(bench.quick ? bench.rounds : 2 * bench.rounds - 1, entering, contender -> {
            Replay.warm(bench.directory(contender));
            String rate = Child.firstLineOf(Child.ownFlags(), FirstReplay.class, contender, bench.directory(contender));
            bench.results.add(RATE, contender.title, Double.parseDouble(rate));
        });
    }

    public static void main(String[] arguments) throws Exception {
        double rate;
        try (Log log = Contender.valueOf(arguments[0]).open(Path.of(arguments[1]), true)) {
            rate = Replay.timed(Bench.GIB, log::replay);
        }
        System.out.println(rate);
    }
}
