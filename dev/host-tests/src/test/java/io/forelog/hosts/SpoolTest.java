package io.forelog.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Forelog;
import io.forelog.LogException;
import io.forelog.Options;
import io.forelog.StoredRecord;
import io.forelog.examples.KafkaRelay;
import io.forelog.kafka.SpoolingProducer;
import io.forelog.streams.LogStream;
import io.forelog.streams.SharedLog;
import java.io.IOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The spool in front of a real broker. */
@Tag("heavy")
@Timeout(600)
class SpoolTest {
    private static final Duration LONG = Duration.ofMinutes(3);

    private static final long GOLDEN_TIME = 1_700_000_000_000L;
    private static final List<Header> GOLDEN_HEADERS = List.of(new RecordHeader("é", new byte[] {1}));
    private static Broker broker;

    private final String topic = "t" + UUID.randomUUID();

    @TempDir
    Path directory;

    @BeforeAll
    static void start(@TempDir Path home) throws IOException {
        broker = new Broker(home, Jvm.quickToStart(), "auto.create.topics.enable=false").start();
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    private SpoolingProducer<String, String> open(Object location, Options options, boolean exactlyOnce)
            throws LogException {
        return openAs(exactlyOnce ? topic : null, location, options);
    }

    /** Without an id, it uses no transactions. */
    private static SpoolingProducer<String, String> openAs(String id, Object location, Options options)
            throws LogException {
        Properties properties = Broker.producerProperties(broker.address);
        properties.put("max.block.ms", 5000);
        if (id != null) {
            properties.put("transactional.id", id);
        }
        return SpoolingProducer.open(
                location.toString(), options, properties, new StringSerializer(), new StringSerializer());
    }

    private static void send(SpoolingProducer<String, String> producer, String to, String key, String value) {
        Future<?> unused = producer.send(new ProducerRecord<>(to, key, value));
    }

    private static void drain(SpoolingProducer<?, ?> producer) {
        assertThat(producer.awaitForwarded(LONG))
                .as("%s", producer.forwardingFailure())
                .isTrue();
    }

    private static String text(byte[] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    private static List<ConsumerRecord<byte[], byte[]>> recordsOf(String name) {
        List<ConsumerRecord<byte[], byte[]>> all = new ArrayList<>();
        broker.read(name, all::add);
        return all;
    }

    private static List<String> valuesOf(String name) {
        return recordsOf(name).stream().map(record -> text(record.value())).toList();
    }

    /** Without transactions, a record that was on its way when an attempt ended comes again, and only its first arrival counts. */
    private static List<String> arrivalsAt(String name, boolean exactlyOnce) {
        return exactlyOnce ? valuesOf(name) : valuesOf(name).stream().distinct().toList();
    }

    private static List<String> reasons(SpoolingProducer<?, ?> producer) throws LogException {
        LogStream rejected = producer.log().stream("rejected");
        try (Stream<StoredRecord> records = rejected.records(rejected.firstSequence())) {
            return records.map(record -> text(record.headers().get(1).value())).toList();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void recordArrivesWithAllOfItsParts(boolean exactlyOnce) throws Exception {
        broker.createTopic(topic, 3, Map.of());
        long time = System.currentTimeMillis() - 1000;
        List<Header> headers = List.of(
                new RecordHeader("kafka.route", new byte[] {1}),
                new RecordHeader("é", null),
                new RecordHeader("é", new byte[0]));
        try (SpoolingProducer<String, String> producer = open(directory, Options.defaults(), exactlyOnce)) {
            for (String key : new String[] {"key", "", null}) {
                for (String value : new String[] {"value", "", null}) {
                    assertThat(producer.send(new ProducerRecord<>(topic, 2, time, key, value, headers))
                                    .get()
                                    .partition())
                            .isEqualTo(2);
                }
            }
            drain(producer);
            assertThat(producer.partitionsFor(topic)).hasSize(3);
            assertThat(producer.log().stats().records()).isZero();
        }
        assertThat(recordsOf(topic))
                .allMatch(record -> record.partition() == 2
                        && record.timestamp() == time
                        && List.of(record.headers().toArray()).equals(headers))
                .extracting(record -> text(record.key()) + "=" + text(record.value()))
                .containsExactly(
                        "key=value", "key=", "key=null", "=value", "=", "=null", "null=value", "null=", "null=null");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatKafkaWillNeverTakeIsSetAsideAndTheRestArrivesInOrder(boolean exactlyOnce) throws Exception {
        broker.createTopic(topic, 1, Map.of("max.message.bytes", "100000", "cleanup.policy", "compact"));
        List<String> good = new ArrayList<>();
        try (SpoolingProducer<String, String> producer = open(directory, Options.defaults(), exactlyOnce)) {
            for (int i = 0; i < 700; i++) {
                switch (i) {
                    case 100 -> send(producer, topic, "k", "x".repeat(200_000));
                    case 200 -> send(producer, topic, "k", "x".repeat(2_000_000));
                    case 300, 301, 350 -> send(producer, topic, null, "a compacted topic needs a key");
                    case 400 -> send(producer, "no such name", "k", "v");
                    case 500, 550 -> send(producer, topic + "-later", "k", "late " + i);
                    case 600 ->
                        producer.send(new ProducerRecord<>(topic, 7, "k", "v")).get();
                    default -> {
                        good.add("good " + i);
                        send(producer, topic, "k" + i, "good " + i);
                    }
                }
            }
            drain(producer);
            assertThat(arrivalsAt(topic, exactlyOnce)).isEqualTo(good);
            assertThat(reasons(producer))
                    .extracting(reason -> reason.replaceAll("Exception.*", ""))
                    .containsExactlyInAnyOrder(
                            "RecordTooLarge",
                            "RecordTooLarge",
                            "InvalidRecord",
                            "InvalidRecord",
                            "InvalidRecord",
                            "InvalidTopic",
                            "UnknownTopicOrPartition",
                            "UnknownTopicOrPartition",
                            "UnknownTopicOrPartition");
            assertThat(producer.forwardingFailure()).isEmpty();

            broker.createTopic(topic + "-later", 1, Map.of());
            recordsOf(topic + "-later"); // Returns when the broker knows it.
            assertThat(producer.resendRejected()).isEqualTo(9);
            drain(producer);
            assertThat(arrivalsAt(topic + "-later", exactlyOnce)).containsExactly("late 500", "late 550");
            assertThat(reasons(producer)).hasSize(7);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void smallSpoolPassesManyTimesItsSizeWithRecordsSetAside(boolean onARing) throws Exception {
        broker.createTopic(topic, 1, Map.of());
        String location = onARing ? "ring:" + directory.resolve("ring") + "?capacity=4MiB" : directory.toString();
        Properties properties = Broker.producerProperties(broker.address);
        List<String> values =
                IntStream.range(0, 4000).mapToObj(i -> i + " ".repeat(5000)).toList();
        try (SpoolingProducer<String, String> producer = SpoolingProducer.open(
                location,
                onARing ? Options.defaults() : Options.defaults().withSizeCap(4 << 20),
                properties,
                new StringSerializer(),
                new StringSerializer())) {
            for (int i = 0; i < values.size(); i++) {
                send(producer, topic, "k", values.get(i));
                if (i % 4 == 0) {
                    send(producer, "no such name", "k", "v");
                }
            }
            drain(producer);
            assertThat(reasons(producer)).hasSize(1000).allMatch(reason -> reason.startsWith("InvalidTopicException"));
        }
        assertThat(valuesOf(topic).equals(values)).isTrue();
    }

    @Test
    void spoolThatWasRestoredOrReplacedSkipsNothing() throws Exception {
        broker.createTopic(topic, 1, Map.of());
        Path spool = directory.resolve("spool");
        Path backup = directory.resolve("backup");
        try (SpoolingProducer<String, String> producer = open(spool, Options.defaults(), true)) {
            send(producer, topic + "-absent", "k", "holds the next back for a while");
            producer.send(new ProducerRecord<>(topic, "one")).get();
            Forelog.copy(spool, backup);
            send(producer, topic, "k", "two");
            send(producer, topic, "k", "three");
        }
        try (SpoolingProducer<String, String> producer = open(spool, Options.defaults(), true)) {
            drain(producer);
        }
        try (SharedLog restored = SharedLog.open(backup)) {
            restored.acceptLoss();
        }
        for (Path other : List.of(backup, directory.resolve("new"))) {
            try (SpoolingProducer<String, String> producer = open(other, Options.defaults(), true)) {
                send(producer, topic, "k", "from " + other.getFileName());
                drain(producer);
            }
        }
        assertThat(valuesOf(topic).stream().distinct())
                .containsExactly("one", "two", "three", "from backup", "from new");
    }

    @Test
    void exampleKeepsItsLinesWhileTheBrokerIsAway() throws Exception {
        broker.createTopic(topic, 1, Map.of());
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            relay("one\ntwo\n", "127.0.0.1:" + silent.getLocalPort());
        }
        relay("three\n", broker.address);
        while (valuesOf(topic).size() < 3) {
            relay("", broker.address); // On a busy machine, its close gives up first.
        }
        assertThat(valuesOf(topic)).containsExactly("one", "two", "three");
    }

    private void relay(String input, String address) throws Exception {
        Process process = Jvm.start(Jvm.quickToStart(), KafkaRelay.class, directory, address, topic);
        try (Writer lines = process.outputWriter(UTF_8)) {
            lines.write(input);
        }
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }

    /** Writes the golden spool anew, in the first directory. The second is for a broker. */
    public static void main(String[] arguments) throws Exception {
        try (Broker own =
                new Broker(Path.of(arguments[1]), Jvm.quickToStart(), "auto.create.topics.enable=false").start()) {
            broker = own;
            try (SpoolingProducer<String, String> producer = openGolden(Path.of(arguments[0]))) {
                send(producer, "golden", "k", "set aside");
                drain(producer);
            }
            SpoolingProducer<String, String> producer = openGolden(Path.of(arguments[0]));
            own.kill();
            producer.send(new ProducerRecord<>("golden", 1, GOLDEN_TIME, "k", "waiting", GOLDEN_HEADERS))
                    .get();
            producer.send(new ProducerRecord<String, String>("golden", 1, GOLDEN_TIME, null, null, GOLDEN_HEADERS))
                    .get();
            producer.close(Duration.ZERO);
        }
    }

    private static SpoolingProducer<String, String> openGolden(Path spool) throws LogException {
        return openAs("golden", spool, Options.defaults());
    }

    /** Never change its zip. */
    @Test
    void spoolThatVersion1StoredIsForwarded() throws Exception {
        try (FileSystem zip = FileSystems.newFileSystem(Path.of("src/test/resources/golden-1.0.0.zip"));
                Stream<Path> files = Files.list(zip.getPath("/"))) {
            for (Path file : files.toList()) {
                Files.copy(file, directory.resolve(file.getFileName().toString()));
            }
        }
        broker.createTopic("golden", 2, Map.of("retention.ms", "-1"));
        try (SpoolingProducer<String, String> producer = openGolden(directory)) {
            drain(producer);
            assertThat(recordsOf("golden"))
                    .allMatch(record -> record.partition() == 1
                            && record.timestamp() == GOLDEN_TIME
                            && List.of(record.headers().toArray()).equals(GOLDEN_HEADERS))
                    .extracting(record -> text(record.key()) + "=" + text(record.value()))
                    .containsExactly("k=waiting", "null=null");
            assertThat(producer.resendRejected()).isOne();
            drain(producer);
        }
        assertThat(valuesOf("golden")).hasSize(3).contains("set aside");
    }
}
