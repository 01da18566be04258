package io.forelog.micrometer;

import io.forelog.CursorStats;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.BaseUnits;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** The lag of each cursor of a log, in one registry. */
final class CursorMeters {
    private final RecentStats stats;
    private final Map<MultiGauge, ToDoubleFunction<CursorStats>> gauges;

    CursorMeters(MeterRegistry registry, Tags tags, RecentStats stats) {
        this.stats = stats;
        this.gauges = Map.of(
                MultiGauge.builder("forelog.cursor.lag").tags(tags).register(registry),
                CursorStats::lag,
                MultiGauge.builder("forelog.cursor.lag.size")
                        .baseUnit(BaseUnits.BYTES)
                        .tags(tags)
                        .register(registry),
                CursorStats::lagBytes,
                MultiGauge.builder("forelog.cursor.lag.time")
                        .baseUnit("seconds")
                        .tags(tags)
                        .register(registry),
                cursor -> cursor.lagTime().map(age -> age.toMillis() / 1e3).orElse(Double.NaN));
    }

    /** The meters of all other cursors go. */
    void show(List<CursorStats> cursors) {
        gauges.forEach((gauge, figure) -> gauge.register(cursors.stream()
                .<MultiGauge.Row<?>>map(cursor -> rowOf(cursor.name(), figure))
                .toList()));
    }

    private MultiGauge.Row<?> rowOf(String name, ToDoubleFunction<CursorStats> figure) {
        return MultiGauge.Row.of(
                Tags.of("cursor", name),
                () -> stats.get().stream()
                        .flatMap(now -> now.cursors().stream())
                        .filter(cursor -> cursor.name().equals(name))
                        .mapToDouble(figure)
                        .findAny()
                        .orElse(Double.NaN));
    }
}
