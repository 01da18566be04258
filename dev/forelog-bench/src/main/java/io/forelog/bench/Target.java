package io.forelog.bench;

import io.forelog.bench.Results.Series;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;

/** A ratio or a figure, with its range over the rounds and the limit that it should keep. */
record Target(String name, double figure, double lowest, double highest, Bound bound, double limit) {
    enum Bound {
        AT_LEAST("at least"),
        AT_MOST("at most"),
        UNDER("under");

        final String words;

        Bound(String words) {
            this.words = words;
        }
    }

    static Target ofFigure(String name, Series series, Bound bound, double limit) {
        return new Target(
                name, series.median(), Collections.min(series.values), Collections.max(series.values), bound, limit);
    }

    /** The ratio of the medians. Its range pairs round with round, and a series with fewer rounds repeats them. */
    static Target ofRatio(String name, Series above, Series below, Bound bound, double limit) {
        List<Double> a = above.values;
        List<Double> b = below.values;
        DoubleSummaryStatistics rounds = IntStream.range(0, Math.max(a.size(), b.size()))
                .mapToDouble(i -> a.get(i % a.size()) / b.get(i % b.size()))
                .summaryStatistics();
        return new Target(name, above.median() / below.median(), rounds.getMin(), rounds.getMax(), bound, limit);
    }

    boolean met() {
        return switch (bound) {
            case AT_LEAST -> figure >= limit;
            case AT_MOST -> figure <= limit;
            case UNDER -> figure < limit;
        };
    }
}
