package io.forelog.flink;

import static io.forelog.flink.Clusters.environment;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.Archive;
import io.forelog.Archives;
import io.forelog.Compression;
import io.forelog.Forelog;
import io.forelog.KeyRing;
import io.forelog.LogBatch;
import io.forelog.LogView;
import io.forelog.NoSuchLogException;
import io.forelog.Options;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ForelogSourceTest {
    @TempDir
    Path root;

    /** Each value is its time in seconds. */
    private void append(String name, int from, int to, boolean commits) throws IOException {
        try (Forelog log = Forelog.open(root.resolve(name))) {
            for (int i = from; i < to; i++) {
                log.write(new LogBatch().add(null, Integer.toString(i).getBytes(UTF_8), i * 1000L));
            }
            if (commits) {
                log.commitBefore(log.sync());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"STREAMING", "BATCH"})
    void boundedSourceOfARootReadsWhatIsCommitted(String mode) throws Exception {
        append("a", 0, 3, true);
        append("a", 3, 5, false);
        append("b", 5, 7, true);
        append("empty", 7, 8, false);
        StreamExecutionEnvironment env = environment(2, Map.of("execution.runtime-mode", mode));
        ForelogSource<String> source =
                ForelogSource.from(root.toString(), new SimpleStringSchema()).bounded();
        assertThat(env.fromSource(source, WatermarkStrategy.noWatermarks(), "logs")
                        .executeAndCollect(100))
                .containsExactlyInAnyOrder("0", "1", "2", "5", "6");
    }

    @Test
    void offloadedRecordsAreRead(@TempDir Path archive) throws Exception {
        append("a", 0, 3, true);
        Options linked = Options.defaults().withArchive(Archive.at(archive).withLocalBytes(0));
        assertThat(Archives.ship(root.resolve("a").toString(), linked).localSequence())
                .isEqualTo(3);
        assertThat(readAll(ForelogSource.from(root.toString(), new SimpleStringSchema())
                        .bounded()))
                .containsExactly("0", "1", "2");
    }

    @Test
    void sinkAndSourceFetchTheirKeysWhereTheyRun(@TempDir Path secrets) throws Exception {
        String key = "thirty-two bytes that are a key!";
        String keyFile = Files.writeString(
                        secrets.resolve("keys"), "7 " + Base64.getEncoder().encodeToString(key.getBytes(UTF_8)))
                .toString();
        ForelogSink.OptionsFactory options = () -> Options.defaults()
                .withCompression(Compression.DEFLATE)
                .withEncryption(KeyRing.inFile(Path.of(keyFile)));
        ForelogSink<String> sink =
                ForelogSink.to(root.toString(), new SimpleStringSchema()).withOptions(options);
        StreamExecutionEnvironment writing = environment(1, Map.of("execution.runtime-mode", "BATCH"));
        writing.fromData("SECRET tea", "SECRET rice").sinkTo(sink);
        writing.execute();

        ForelogSource<String> source =
                ForelogSource.from(root.toString(), new SimpleStringSchema()).bounded();
        assertThat(readAll(source.withOptions(options))).containsExactly("SECRET tea", "SECRET rice");
        assertThatThrownBy(() -> readAll(source)).hasStackTraceContaining("key 7 is needed");
        assertThat(new String(InstantiationUtil.serializeObject(sink), ISO_8859_1))
                .contains(keyFile)
                .doesNotContain(key);
        KeyRing captured = KeyRing.read(Path.of(keyFile));
        assertThatThrownBy(() -> InstantiationUtil.serializeObject(
                        sink.withOptions(() -> Options.defaults().withEncryption(captured))))
                .isInstanceOf(java.io.NotSerializableException.class);
    }

    private static List<String> readAll(ForelogSource<String> source) throws Exception {
        return environment(1, Map.of("restart-strategy.type", "none"))
                .fromSource(source, WatermarkStrategy.noWatermarks(), "logs")
                .executeAndCollect(100);
    }

    /** Keeps the metrics of the jobs in this JVM. */
    public static final class Metrics implements MetricReporterFactory, MetricReporter {
        static final Map<Metric, String> ALL = new ConcurrentHashMap<>();

        @Override
        public MetricReporter createMetricReporter(Properties properties) {
            return this;
        }

        @Override
        public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
            ALL.put(metric, name);
        }

        @Override
        public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {
            ALL.remove(metric);
        }

        @Override
        public void open(MetricConfig config) {}

        @Override
        public void close() {}

        static List<Long> gauges(String name) {
            return ALL.entrySet().stream()
                    .filter(metric -> metric.getValue().equals(name))
                    .map(metric -> (Long) ((Gauge<?>) metric.getKey()).getValue())
                    .toList();
        }
    }

    /** One of three subtasks has no log, and one log falls silent. Neither may hold the window back. */
    @Test
    @Tag("heavy")
    void followingSourceFindsLaterLogsClosesWindowsByEventTimeAndSavesItsCursor() throws Exception {
        append("quiet", 1, 2, true);
        StreamExecutionEnvironment env = environment(
                3,
                Map.of(
                        "metrics.reporter.test.factory.class",
                        Metrics.class.getName(),
                        "pipeline.auto-watermark-interval",
                        "20ms"));
        String orders = root.toString();

        DataStream<String> stream = env.fromSource(
                ForelogSource.from(orders, new SimpleStringSchema()).withCursor("flink"),
                WatermarkStrategy.<String>forMonotonousTimestamps().withIdleness(Duration.ofSeconds(1)),
                "orders");

        CloseableIterator<String> windows = stream.windowAll(TumblingEventTimeWindows.of(Duration.ofSeconds(10)))
                .reduce((one, other) -> one + " " + other)
                .executeAndCollect();
        try (LogView quiet = Forelog.openView(root.resolve("quiet"))) {
            while (!Objects.equals(quiet.cursors().get("flink"), 1L)) {
                Thread.sleep(10);
            }
            append("later", 8, 12, true);
            assertThat(windows.next()).isEqualTo("1 8 9");
            assertThat(Metrics.gauges("pendingRecords")).containsExactly(0L, 0L, 0L);
            for (String lag : List.of("currentFetchEventTimeLag", "currentEmitEventTimeLag")) {
                assertThat(Metrics.gauges(lag))
                        .filteredOn(millis -> millis > TimeUnit.DAYS.toMillis(365))
                        .hasSize(2);
            }
        } finally {
            windows.close();
        }
    }

    private SourceSettings settings(String name) {
        return new SourceSettings(root.resolve(name).toString());
    }

    private static LogSplit splitOf(SourceSettings settings) throws IOException {
        return new Discovery(settings, SplitsState.NEW).findNew().get(0);
    }

    private static List<Long> read(SourceSettings settings, LogSplit split) throws IOException {
        try (SourceViews views = new SourceViews(settings);
                LogFeed feed = new LogFeed(settings, views, split)) {
            return feed.fetch().stream().map(Fetched::sequence).toList();
        }
    }

    @Test
    void jobWithoutStateStartsAtItsCursorOrWhereItIsTold() throws IOException {
        SourceSettings settings = settings("log");
        assertThatThrownBy(() -> splitOf(settings)).isInstanceOf(NoSuchLogException.class);
        append("log", 0, 3, false);
        settings.startsAtEnd = true;
        settings.cursor = "flink";
        assertThat(read(settings, splitOf(settings))).isEmpty();
        append("log", 3, 5, false);
        assertThat(read(settings, splitOf(settings))).containsExactly(3L, 4L);
    }

    @Test
    void recordsThatWereTrimmedReplacedOrDeletedFailTheJobUnlessThatIsAllowed() throws IOException {
        append("log", 0, 6, false);
        SourceSettings strict = settings("log");
        SourceSettings lenient = strict.copy();
        lenient.failsOnDataLoss = false;
        UUID id = splitOf(strict).id;
        try (Forelog log = Forelog.open(root.resolve("log"))) {
            log.trimBefore(3);
            log.truncateFrom(4);
            log.append(new byte[1]);
        }
        LogSplit trimmed = new LogSplit("", id, 1, 0, Long.MAX_VALUE);
        assertThatThrownBy(() -> read(strict, trimmed))
                .hasMessageContainingAll("from 1 to 2 were trimmed", "withFailOnDataLoss");
        assertThat(read(lenient, trimmed)).containsExactly(3L, 4L);

        LogSplit overtaken = new LogSplit("", id, 5, 0, Long.MAX_VALUE);
        assertThatThrownBy(() -> read(strict, overtaken)).hasMessageContaining("truncated from 4");
        assertThat(read(lenient, overtaken)).containsExactly(4L);

        Forelog.delete(root.resolve("log"));
        assertThatThrownBy(() -> read(strict, trimmed)).hasMessageContaining("was deleted");
        append("log", 0, 1, false);
        assertThatThrownBy(() -> read(strict, trimmed)).hasMessageContaining("deleted or replaced");
        assertThat(read(lenient, trimmed)).containsExactly(0L);
    }

    @Test
    void feedThatIsBehindCountsWhatIsPending() throws IOException {
        append("log", 0, 10_000, false);
        SourceSettings settings = settings("log");
        try (SourceViews views = new SourceViews(settings);
                LogFeed feed = new LogFeed(settings, views, splitOf(settings))) {
            int fetched = feed.fetch().size();
            assertThat(feed.pending()).isPositive().isEqualTo(10_000 - fetched);
        }
    }

    @Test
    void stateOfVersionOneKeepsItsBytes() throws IOException {
        String split = "000161" + "0000000000000001" + "0000000000000002" + "0000000000000007" + "0000000000000003"
                + "7fffffffffffffff";
        assertThat(new LogSplit.Serializer().deserialize(1, HexFormat.of().parseHex(split)))
                .hasToString("a at 7");
        byte[] stored = HexFormat.of().parseHex("01" + "00000001" + "000161" + "00000001" + split);
        SplitsState.Serializer serializer = new SplitsState.Serializer();
        assertThat(serializer.serialize(serializer.deserialize(1, stored))).isEqualTo(stored);
    }
}
