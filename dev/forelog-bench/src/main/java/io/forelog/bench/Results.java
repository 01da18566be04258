package io.forelog.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.HdrHistogram.Histogram;

/** All figures of one run, by workload and contender. */
final class Results {
    /** One contender's rounds of one workload. */
    static final class Series {
        final List<Double> values = new ArrayList<>();
        final Histogram nanos = new Histogram(3);

        double median() {
            List<Double> sorted = values.stream().sorted().toList();
            return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
        }

        /** The range of the rounds, as a share of their median. */
        double spread() {
            return median() == 0 ? 0 : (Collections.max(values) - Collections.min(values)) / median();
        }

        double micros(double percentile) {
            return nanos.getValueAtPercentile(percentile) / 1e3;
        }
    }

    record Workload(String name, String unit) {}

    final Map<Workload, Map<String, Series>> workloads = new LinkedHashMap<>();

    Series series(Workload workload, String contender) {
        return workloads
                .computeIfAbsent(workload, key -> new LinkedHashMap<>())
                .computeIfAbsent(contender, key -> new Series());
    }

    void add(Workload workload, String contender, double value) {
        series(workload, contender).values.add(value);
        System.err.printf(Locale.ROOT, "%s, %s: %,.1f %s%n", workload.name, contender, value, workload.unit);
    }

    /** Has no rounds if that was not measured. */
    Series find(Workload workload, String contender) {
        return workloads.getOrDefault(workload, Map.of()).getOrDefault(contender, new Series());
    }
}
