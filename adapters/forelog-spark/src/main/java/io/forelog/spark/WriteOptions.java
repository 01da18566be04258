package io.forelog.spark;

import io.forelog.Compression;
import io.forelog.Options;
import io.forelog.storage.support.Names;
import java.io.Serializable;
import java.time.Duration;
import java.util.Set;

/** The options of a write. */
record WriteOptions(
        String root,
        long segmentSize,
        long retentionBytes,
        Duration retentionAge,
        long retentionRecords,
        Compression compression,
        KeySettings keys)
        implements Serializable {
    static final Set<String> NAMES = Set.of(
            "segmentSize",
            "retentionBytes",
            "retentionAge",
            "retentionRecords",
            "compression",
            "keyFile",
            "keySupplier");

    static WriteOptions of(GivenOptions given) {
        Options usual = Options.defaults();
        WriteOptions options = new WriteOptions(
                Names.below(given.location(), ""),
                given.size("segmentSize", usual.segmentSize()),
                given.size("retentionBytes", usual.retentionBytes()),
                given.time("retentionAge", usual.retentionAge()),
                given.number("retentionRecords", 0, usual.retentionRecords()),
                given.compression(),
                given.keys());
        options.forParts(); // What the library refuses, the driver says at once.
        return options;
    }

    String locationOf(String name) {
        return Names.below(root, name);
    }

    Options forStorage() {
        return Views.options();
    }

    Options forParts() {
        return keys.applyTo(forStorage())
                .withKeysRequired(true)
                .withCompression(compression)
                .withBatchLimit(1 << 30)
                .withSegmentSize(segmentSize)
                .withRetentionBytes(retentionBytes)
                .withRetentionAge(retentionAge)
                .withRetentionRecords(retentionRecords);
    }
}
