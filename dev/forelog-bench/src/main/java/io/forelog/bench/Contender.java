package io.forelog.bench;

import io.forelog.Forelog;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.compress.Compression;

/** The logs that are measured. */
enum Contender {
    FORELOG("Forelog", ""),
    ROCKSDB("RocksDB", ""),
    KAFKA("Kafka", ""),
    CHRONICLE("Chronicle", "no checksum"),
    BOOKKEEPER("BookKeeper", "no checksum"),
    AERON("Aeron", ""),
    ARTEMIS("Artemis", "no checksum"),
    SPARK("Spark", "no sync"),
    MALHAR("Malhar", "no sync"),
    BARE("bare loop", "not a log");

    /** Those among which the best peer is sought. */
    static final List<Contender> PEERS = List.of(ROCKSDB, KAFKA, CHRONICLE, BOOKKEEPER, AERON, ARTEMIS);

    final String title;
    final String caveat;

    Contender(String title, String caveat) {
        this.title = title;
        this.caveat = caveat;
    }

    /** Opens or recovers a log, tuned for single durable records or for bulk. */
    Log open(Path directory, boolean bulk) throws Exception {
        Files.createDirectories(directory);
        return switch (this) {
            case FORELOG -> new ForelogLog(Forelog.open(directory));
            case ROCKSDB -> new RocksLog(directory);
            case KAFKA -> new KafkaLog(directory, Compression.NONE);
            case CHRONICLE -> new ChronicleLog(directory);
            case BOOKKEEPER -> new BookKeeperLog(directory, bulk);
            case AERON -> new AeronLog(directory);
            case ARTEMIS -> new ArtemisLog(directory, bulk);
            case SPARK -> new SparkLog(directory);
            case MALHAR -> new MalharLog(directory);
            case BARE -> new BareLog(directory, bulk);
        };
    }

    boolean syncs() {
        return this != SPARK && this != MALHAR;
    }

    boolean trims() {
        return syncs() && this != CHRONICLE;
    }
}
