package io.forelog.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.LogException;
import io.forelog.LogFullException;
import io.forelog.Options;
import io.forelog.storage.directory.DirectoryStorage;
import io.forelog.streams.SharedLog;
import io.forelog.testkit.Place;
import io.forelog.testkit.SimulatedDisk;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import javax.management.ObjectName;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a spool does while no broker answers. */
@Timeout(120)
class WithoutBrokersTest {
    private final SimulatedDisk disk = new SimulatedDisk(1);
    private final Properties properties = new Properties();
    private ServerSocket silent;
    private SpoolingProducer<String, String> producer;

    @BeforeEach
    void listen() throws IOException {
        silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        properties.put("bootstrap.servers", "127.0.0.1:" + silent.getLocalPort());
        properties.put("key.serializer", StringSerializer.class.getName());
        properties.put("value.serializer", StringSerializer.class);
        properties.put("client.id", "own");
        properties.put("max.block.ms", 50);
    }

    @AfterEach
    void close() throws IOException {
        if (producer != null) {
            producer.close(Duration.ZERO);
        }
        silent.close();
    }

    private static Options on(SimulatedDisk simulated, Options options) {
        Place place = () -> new DirectoryStorage(simulated.path("/log"));
        return place.in(options);
    }

    private void open(Options options) throws LogException {
        producer = SpoolingProducer.open(disk.path("/log"), options, properties);
    }

    private double metric(String name) {
        return producer.metrics().entrySet().stream()
                .filter(metric -> metric.getKey().name().equals(name))
                .mapToDouble(metric -> (Double) metric.getValue().metricValue())
                .findAny()
                .orElseThrow();
    }

    @Test
    void flushReturnsWhenAllIsDurableAndTheCallbacksHaveRunInOrder() throws Exception {
        open(Options.defaults());
        List<Integer> called = new CopyOnWriteArrayList<>();
        for (int i = 0; i < 500; i++) {
            int number = i;
            producer.send(new ProducerRecord<>("t", "v"), (metadata, error) -> {
                        called.add(error == null && !metadata.hasOffset() ? number : -1);
                        if (number == 7) {
                            throw new IllegalStateException("harms no one");
                        }
                    })
                    .cancel(false);
        }
        producer.flush();

        assertThat(called).isEqualTo(IntStream.range(0, 500).boxed().toList());
        try (SharedLog left = SharedLog.open(Place.LOCATION, on(disk.afterPowerLoss(), Options.defaults()))) {
            assertThat(left.stream("outbox").nextSequence()).isEqualTo(500);
        }
    }

    @Test
    void lagAndTheOutageShowInTheMetrics() throws Exception {
        open(Options.defaults());
        RecordMetadata metadata =
                producer.send(new ProducerRecord<>("t", "key", "value")).get();
        assertThat(List.of(metadata.partition(), metadata.serializedKeySize(), metadata.serializedValueSize()))
                .containsExactly(-1, 3, 5);
        while (producer.forwardingFailure().isEmpty()) {
            Thread.sleep(10);
        }

        assertThat(producer.forwardingFailure().orElseThrow()).hasMessageContaining("no broker has answered");
        assertThat(producer.awaitForwarded(Duration.ofMillis(1))).isFalse();
        assertThat(List.of(metric("lag-records"), metric("failing"), metric("rejected-records")))
                .containsExactly(1.0, 1.0, 0.0);
        assertThat(metric("lag-ms")).isPositive();
        assertThat(ManagementFactory.getPlatformMBeanServer()
                        .getAttribute(new ObjectName("kafka.producer:type=forelog-spool,client-id=own"), "lag-records"))
                .isEqualTo(1.0);
        assertThat(producer.log().stats().slowestCursor().orElseThrow().lag()).isOne();
    }

    @Test
    void fullSpoolThrowsAndTakesRecordsAgainWhenSomeHaveLeft() throws Exception {
        open(Options.defaults().withSizeCap(1 << 20));
        ProducerRecord<String, String> record = new ProducerRecord<>("t", "x".repeat(1000));
        assertThatThrownBy(() -> {
                    while (true) {
                        Future<?> unused = producer.send(record);
                    }
                })
                .isInstanceOf(BufferExhaustedException.class)
                .hasMessageContaining("max.block.ms");
        producer.flush();
        assertThat(metric("lag-records")).isBetween(300.0, 650.0);

        producer.log().stream("outbox").trimBefore(200);
        assertThat(producer.send(record).get().topic()).isEqualTo("t");
    }

    @Test
    void ringThatLoneSendsFillWithPaddingBlocksFirstAndOpensAgain(@TempDir Path directory) throws Exception {
        String ring = "ring:" + directory.resolve("ring") + "?capacity=2MiB";
        for (int open = 0; open < 2; open++) {
            producer = SpoolingProducer.open(ring, Options.defaults(), properties);
            assertThatThrownBy(() -> {
                        while (true) {
                            producer.send(new ProducerRecord<>("t", "v")).get();
                        }
                    })
                    .hasMessageContaining("max.block.ms");
            producer.close(Duration.ZERO);
        }
    }

    @Test
    void logThatIsFullOpensSoThatItCanBeEmptied() throws Exception {
        properties.remove("max.block.ms");
        Options capped = Options.defaults().withSizeCap(1 << 20).withFullWait(Duration.ZERO);
        open(capped);
        assertThatThrownBy(() -> {
                    while (true) {
                        producer.log().stream("outbox")
                                .append(new Spooled("t", null, 0, null, new byte[10], List.of()).toBatch(null));
                    }
                })
                .isInstanceOf(LogFullException.class);
        producer.close(Duration.ZERO);
        open(capped);
        producer.log().stream("outbox")
                .trimBefore(producer.log().stream("outbox").nextSequence());
        producer.send(new ProducerRecord<>("t", "v")).get();
        assertThat(metric("lag-records")).isOne();
    }

    @Test
    void recordIsSetAsideOnceHoweverOftenItsRoundIsRead() throws Exception {
        try (SharedLog log = SharedLog.open(Place.LOCATION, on(disk, Options.defaults()))) {
            Spool spool = new Spool(log, 1 << 20);
            for (int i = 0; i < 5; i++) {
                spool.outbox.append(new Spooled("t", null, 0, null, new byte[1], List.of()).toBatch(null));
            }
            for (int index : List.of(3, 1)) {
                spool.rejected.add(
                        List.of(new Rejected.Refusal(spool.nextRound().get(index), new KafkaException("no"))),
                        spool.outbox.firstSequence());
                spool.trimBefore(1);
            }
            assertThat(new Spool(log, 1 << 20).nextRound())
                    .extracting(entry -> entry.isDone)
                    .containsExactly(false, true, true, false);
        }
    }

    @Test
    void recordThatTheLogCannotTakeIsRefusedAtOnce() throws Exception {
        open(Options.defaults().withBatchLimit(100_000));
        ProducerRecord<String, String> crowded = new ProducerRecord<>("t", "v");
        IntStream.range(0, 1001).forEach(i -> crowded.headers().add("h", null));

        assertThatThrownBy(() -> producer.send(crowded))
                .isInstanceOf(RecordTooLargeException.class)
                .hasMessageContaining("1000 headers");
        assertThatThrownBy(() -> producer.send(new ProducerRecord<>("t", "x".repeat(99_000))))
                .isInstanceOf(RecordTooLargeException.class)
                .hasMessageContaining("batch limit");
        assertThat(metric("lag-records")).isZero();
    }

    @Test
    void failedLogFailsTheSendAndAllLaterOnes() throws Exception {
        open(Options.defaults());
        disk.intercept((operation, path, bytes) -> {
            if (operation == SimulatedDisk.Operation.SYNC) {
                throw new IOException("Input/output error");
            }
        });
        List<Exception> told = new CopyOnWriteArrayList<>();
        Future<?> doubtful = producer.send(new ProducerRecord<>("t", "v"), (metadata, error) -> told.add(error));

        assertThatThrownBy(doubtful::get)
                .cause()
                .isInstanceOf(KafkaException.class)
                .hasMessageContaining("Input/output error")
                .isSameAs(told.get(0));
        assertThatThrownBy(() -> producer.send(new ProducerRecord<>("t", "v"))).isInstanceOf(KafkaException.class);
        assertThat(metric("failing")).isOne();
    }

    @ParameterizedTest
    @CsvSource({
        "acks, 1",
        "retries, 0",
        "enable.idempotence, false",
        "partitioner.class, org.apache.kafka.clients.producer.RoundRobinPartitioner",
        "interceptor.classes, any.Interceptor",
        "linger.ms, soon",
        "bootstrap.servers, ''"
    })
    void propertyThatCannotBeHonouredIsRefusedByNameBeforeALogIsMade(String name, String value) {
        properties.put(name, value);
        assertThatThrownBy(() -> open(Options.defaults()))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(name);
        assertThat(disk.usedBytes()).isZero();
    }

    @Test
    void exampleOfTheManualLeavesItsRecordInTheSpool(@TempDir Path directory) throws Exception {
        String key = "k";
        String value = "v";
        try (Producer<String, String> producer = SpoolingProducer.open(directory, Options.defaults(), properties)) {
            Future<RecordMetadata> durable = producer.send(new ProducerRecord<>("orders", key, value));
            durable.get();
            producer.close(Duration.ZERO);
        }
        try (SharedLog left = SharedLog.open(directory)) {
            assertThat(left.stream("outbox").read(0).value()).asString(UTF_8).isEqualTo(value);
        }
    }

    @Test
    void callersOwnTransactionsAndAClosedProducerAreRefused() throws Exception {
        properties.put("transactional.id", "id");
        open(Options.defaults());
        assertThatThrownBy(producer::initTransactions)
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContaining("initTransactions");
        assertThatThrownBy(producer::beginTransaction).hasMessageContaining("beginTransaction");
        producer.close();
        assertThatThrownBy(() -> producer.send(new ProducerRecord<>("t", "v")))
                .isInstanceOf(IllegalStateException.class);
        assertThat(disk.openHandles()).isEmpty();
    }
}
