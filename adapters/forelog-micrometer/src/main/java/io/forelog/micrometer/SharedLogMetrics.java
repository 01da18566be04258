package io.forelog.micrometer;

import static java.util.Objects.requireNonNull;

import io.forelog.CursorStats;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogStats;
import io.forelog.streams.SharedLogView;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The meters of a shared log: those of {@link ForelogMetrics} for the log that carries the streams, and {@code forelog.streams.*} for
 * the sums over all of them. No stream has a meter of its own: only the cursor that is furthest behind is named. This class needs {@code forelog-streams}.
 */
public final class SharedLogMetrics implements MeterBinder, AutoCloseable {
    private final ForelogMetrics carrier;
    private final String name;
    private final AtomicReference<@Nullable SharedLogStats> latest = new AtomicReference<>();

    // Guarded by this.
    private final List<MultiGauge> slowest = new ArrayList<>();

    /**
     * Prepares the meters.
     *
     * @param log an owner, or a view, which has no meters for writing
     * @param name the value of the tag {@code log}
     */
    public SharedLogMetrics(SharedLogView log, String name) {
        this.name = name;
        Observed.Owned owned = log instanceof SharedLog owner
                ? new Observed.Owned(
                        owner::writeStats,
                        owner::archiveStats,
                        owner::backgroundFailures,
                        List.of("retention", "reclaiming", "joining", "paging", "lease", "freeing", "purging"))
                : null;
        Observed.Reading reading = () -> {
            SharedLogStats now = log.stats();
            latest.set(now);
            nameSlowest(rowsOfSlowest(now));
            return now.log();
        };
        this.carrier = new ForelogMetrics(new Observed(reading, log::state, owned), name);
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        synchronized (this) {
            slowest.add(MultiGauge.builder("forelog.streams.cursor.slowest")
                    .tag("log", name)
                    .register(registry));
        }
        carrier.bindTo(registry);
        add(registry, "forelog.streams", null, SharedLogStats::streams);
        add(registry, "forelog.streams.records", null, SharedLogStats::records);
        add(registry, "forelog.streams.live", BaseUnits.BYTES, SharedLogStats::liveBytes);
        add(registry, "forelog.streams.values", BaseUnits.BYTES, SharedLogStats::valueBytes);
        add(registry, "forelog.streams.loss", null, now -> now.lossMarked() ? 1 : 0);
        add(registry, "forelog.streams.cursor.lag", null, ofSlowest(CursorStats::lag));
        add(registry, "forelog.streams.cursor.lag.size", BaseUnits.BYTES, ofSlowest(CursorStats::lagBytes));
        add(
                registry,
                "forelog.streams.cursor.lag.time",
                "seconds",
                ofSlowest(cursor -> cursor.lagTime().orElse(Duration.ZERO).toSeconds()));
    }

    private static ToLongFunction<SharedLogStats> ofSlowest(ToLongFunction<CursorStats> figure) {
        return now -> now.slowestCursor().map(figure::applyAsLong).orElse(0L);
    }

    /** One that has caught up is not named, so that an idle log makes no new series. */
    private static List<MultiGauge.Row<?>> rowsOfSlowest(SharedLogStats now) {
        return now.slowestCursor().stream()
                .filter(cursor -> cursor.lag() > 0)
                .<MultiGauge.Row<?>>map(cursor -> MultiGauge.Row.of(
                        Tags.of("stream", now.streamOfSlowestCursor().orElseThrow(), "cursor", cursor.name()),
                        cursor.lag()))
                .toList();
    }

    private synchronized void nameSlowest(List<MultiGauge.Row<?>> rows) {
        slowest.forEach(gauge -> gauge.register(rows, true));
    }

    private void add(
            MeterRegistry registry, String name, @Nullable String unit, ToLongFunction<SharedLogStats> figure) {
        carrier.addGauge(registry, name, unit, () -> figure.applyAsLong(requireNonNull(latest.get())));
    }

    /** Removes the meters, so that a log that is reopened can take their names. The log stays open. */
    @Override
    public void close() {
        synchronized (this) {
            nameSlowest(List.of());
            slowest.clear();
        }
        carrier.close();
    }
}
