package io.forelog.connectors;

import static java.util.Objects.requireNonNull;

import io.forelog.Forelog;
import io.forelog.LogReader;
import io.forelog.LogView;
import io.forelog.flink.ForelogSink;
import io.forelog.flink.ForelogSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** Writes and reads 2 GB through two logs with each connector and with the library, in shuffled turns. Prints a table. */
public final class ConnectorBench {
    private static final int LOGS = 2;
    private static final int RECORDS = 8_000_000;
    private static final int SMALL_TASKS = 80;
    private static final int ROUNDS = 5;
    private static final byte[] VALUE = new byte[256];

    private interface Work {
        void run() throws Exception;
    }

    private interface Part {
        void run(Path log) throws IOException;
    }

    /** @param yardstick the turn of the library that it is compared with */
    private record Turn(String name, String yardstick, Work work, List<Double> rates) {
        Turn(String name, String yardstick, Work work) {
            this(name, yardstick, work, new ArrayList<>());
        }

        double median() {
            return rates.stream().sorted().toList().get(rates.size() / 2);
        }
    }

    private final Path source;
    private final Path target;
    private final SparkSession spark;

    private ConnectorBench(Path scratch) {
        source = scratch.resolve("source");
        target = scratch.resolve("target");
        spark = SparkSession.builder()
                .master("local[" + LOGS + "]")
                .config("spark.ui.enabled", false)
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.log.level", "ERROR")
                .config("spark.local.dir", scratch.toString())
                .config("spark.sql.warehouse.dir", scratch.resolve("warehouse").toString())
                .getOrCreate();
    }

    public static void main(String[] arguments) throws Exception {
        new Random(1).nextBytes(VALUE);
        Path scratch = Files.createTempDirectory(Path.of(arguments[0]), "forelog-connectors");
        ConnectorBench bench = new ConnectorBench(scratch);
        try {
            bench.run();
        } finally {
            bench.spark.stop();
            FileUtils.deleteDirectory(scratch.toFile());
        }
    }

    private void run() throws Exception {
        inEachLog(source, ConnectorBench::write);
        List<Turn> turns = List.of(
                new Turn("library, write", "library, write", () -> inEachLog(target, ConnectorBench::write)),
                new Turn(
                        "Spark sink, tasks of 25 MB",
                        "library, write",
                        () -> rows(SMALL_TASKS)
                                .write()
                                .format("forelog")
                                .mode("append")
                                .save(target.toString())),
                new Turn(
                        "Spark sink, tasks of 1 GB",
                        "library, write",
                        () -> rows(LOGS)
                                .write()
                                .format("forelog")
                                .mode("append")
                                .save(target.toString())),
                new Turn(
                        "Flink sink",
                        "library, write",
                        () -> inFlink(env -> elements(env).sinkTo(ForelogSink.to(target.toString(), value -> value)))),
                new Turn("library, read", "library, read", () -> inEachLog(source, ConnectorBench::read)),
                new Turn(
                        "Spark source",
                        "library, read",
                        () -> discard(spark.read()
                                .format("forelog")
                                .load(source.toString())
                                .select("value"))),
                new Turn(
                        "Flink source",
                        "library, read",
                        () -> inFlink(env -> env.fromSource(
                                        ForelogSource.from(
                                                        source.toString(),
                                                        PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO,
                                                        (log, sequence, time, key, value) -> value)
                                                .bounded(),
                                        WatermarkStrategy.noWatermarks(),
                                        "logs")
                                .sinkTo(new DiscardingSink<>()))),
                new Turn("Spark without a log", "library, read", () -> discard(rows(LOGS))),
                new Turn(
                        "Flink without a log",
                        "library, read",
                        () -> inFlink(env -> elements(env).sinkTo(new DiscardingSink<>()))));
        List<Turn> order = new ArrayList<>(turns);
        for (int round = 0; round <= ROUNDS; round++) {
            Collections.shuffle(order);
            for (Turn turn : order) {
                FileUtils.deleteDirectory(target.toFile());
                long start = System.nanoTime();
                turn.work.run();
                if (round > 0) { // The first warms up.
                    turn.rates.add(RECORDS * 1e3 / (System.nanoTime() - start));
                }
            }
        }
        System.out.println("| | million records a second | range | against the library |\n| --- | --: | --: | --: |");
        for (Turn turn : turns) {
            double yardstick = turns.stream()
                    .filter(other -> other.name.equals(turn.yardstick))
                    .mapToDouble(Turn::median)
                    .sum();
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %.1f | %.1f to %.1f | %.2f |%n",
                    turn.name,
                    turn.median(),
                    Collections.min(turn.rates),
                    Collections.max(turn.rates),
                    turn.median() / yardstick);
        }
    }

    private static void inEachLog(Path root, Part part) {
        IntStream.range(0, LOGS).parallel().forEach(log -> {
            try {
                part.run(root.resolve("log-" + log));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static void write(Path place) throws IOException {
        try (Forelog log = Forelog.open(place)) {
            for (int i = 0; i < RECORDS / LOGS; i++) {
                log.write(VALUE);
            }
            log.commitBefore(log.sync());
        }
    }

    /** With a copy of each value, which both engines need. */
    private static void read(Path place) throws IOException {
        byte[][] recent = new byte[16][];
        try (LogView log = Forelog.openView(place);
                LogReader reader = log.reader(0)) {
            for (int i = 0; reader.next(); i++) {
                ByteBuffer value = requireNonNull(reader.value());
                recent[i % recent.length] = new byte[value.remaining()];
                value.get(recent[i % recent.length]);
            }
        }
    }

    private Dataset<Row> rows(int tasks) {
        return spark.range(0, RECORDS, 1, tasks).select(functions.lit(VALUE).as("value"));
    }

    private static void discard(Dataset<Row> rows) {
        rows.write().format("noop").mode("append").save();
    }

    private static DataStream<byte[]> elements(StreamExecutionEnvironment env) {
        return env.fromSequence(1, RECORDS).map(number -> VALUE);
    }

    private static void inFlink(Consumer<StreamExecutionEnvironment> job) throws Exception {
        Configuration configuration = Configuration.fromMap(
                Map.of("execution.checkpointing.interval", "1s", "pipeline.object-reuse", "true"));
        Stream.of(
                        "rest.address",
                        "rest.bind-address",
                        "jobmanager.rpc.address",
                        "jobmanager.bind-host",
                        "taskmanager.host",
                        "taskmanager.bind-host")
                .forEach(name -> configuration.setString(name, "127.0.0.1"));
        StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(LOGS, configuration);
        job.accept(env);
        env.execute();
    }
}
