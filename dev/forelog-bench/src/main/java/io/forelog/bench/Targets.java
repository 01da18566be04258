package io.forelog.bench;

import io.forelog.Compression;
import io.forelog.bench.Results.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.DoubleStream;

/** The ratios that Forelog aims for. */
final class Targets {
    record Target(String name, double ratio, double least) {
        boolean met() {
            return ratio >= least;
        }
    }

    private final Results results;
    private final List<Target> targets = new ArrayList<>();

    private Targets(Results results) {
        this.results = results;
    }

    /** Returns those that the run has figures for. */
    static List<Target> of(Results results) {
        Targets all = new Targets(results);
        all.bestPeer(Appends.ONE, 1.4);
        all.against(Appends.ONE, Contender.BARE.title, 0.85);
        all.bestPeer(Appends.MANY, 1.4);
        all.add(
                Appends.MANY,
                "bare loop with 1 thread",
                all.own(Appends.MANY) / results.median(Appends.ONE, Contender.BARE.title),
                8);
        all.add(
                Appends.ASYNC,
                "best peer with 64 threads",
                all.own(Appends.ASYNC) / all.peers(Appends.MANY).max().orElse(Double.NaN),
                10);
        for (int bytes : Bulk.RECORD_BYTES) {
            all.bestPeer(Bulk.workload(bytes, false), 1.2);
            all.bestPeer(Bulk.workload(bytes, true), 1.7);
        }
        all.against(Replay.WARM, Contender.KAFKA.title, 1.8);
        all.against(Replay.WARM, Contender.CHRONICLE.title, 1);
        all.against(Replay.WARM, Contender.SPARK.title, 10);
        all.against(Replay.COLD, Replay.ALONE, 1);
        all.against(Replay.DELAYED, Replay.ALONE, 1);
        all.add(Reopen.TIME, "best peer", all.peers(Reopen.TIME).min().orElse(Double.NaN) / all.own(Reopen.TIME), 2);
        all.add(
                Scale.REOPEN,
                "itself at 1 GiB",
                results.median(Scale.REOPEN, "1 GiB") / results.median(Scale.REOPEN, "10 GiB"),
                1 / 1.2);
        all.add(
                Scale.READ,
                "itself at 1 GiB",
                results.median(Scale.READ, "1 GiB") / results.median(Scale.READ, "10 GiB"),
                1 / 1.5);
        all.against(Ring.APPEND, Contender.BARE.title, 0.9);
        all.against(Ring.BULK, Contender.BARE.title, 0.85);
        all.add(
                Ring.REOPEN,
                "itself at 1 GiB",
                results.median(Ring.REOPEN, "1 GiB") / results.median(Ring.REOPEN, "10 GiB"),
                1 / 1.2);
        all.packing();
        all.quicker(OnS3.ONE, results.median(OnS3.ONE, OnS3.BARE), OnS3.BARE, 1 / 1.3);
        all.quicker(OnS3.MANY, results.median(OnS3.ONE, OnS3.BARE), OnS3.BARE + " with 1 thread", 1 / 1.6);
        all.quicker(OnS3.REPLAY, results.median(OnS3.REPLAY, OnS3.SPARK), OnS3.SPARK, 10);
        return all.targets;
    }

    private void packing() {
        for (Compression codec : Packed.BESIDE_KAFKA) {
            String own = Packed.title(codec, false);
            String kafka = Packed.kafkaTitle(codec);
            between(Packed.WRITE, own, kafka, 1.3);
            between(Packed.REPLAY, own, kafka, 1.3);
            between(Packed.SHRINKAGE, own, kafka, 1 / 1.15);
        }
        for (Compression codec : Compression.values()) {
            between(Packed.APPEND, Packed.title(codec, true), Packed.PLAIN, 0.95);
        }
        for (Compression codec : Packed.CODECS) {
            between(Packed.NOISE, Packed.title(codec, false), Packed.PLAIN, 0.9);
        }
        between(Packed.WRITE, Packed.title(Compression.NONE, true), Packed.PLAIN, 0.7);
        between(Packed.REPLAY, Packed.title(Compression.NONE, true), Packed.PLAIN, 0.7);
    }

    private void between(Workload workload, String own, String other, double least) {
        double ratio = results.median(workload, own) / results.median(workload, other);
        add(new Workload(workload.name() + ", " + own, workload.unit()), other, ratio, least);
    }

    private double own(Workload workload) {
        return results.median(workload, Contender.FORELOG.title);
    }

    private DoubleStream peers(Workload workload) {
        return Contender.PEERS.stream()
                .mapToDouble(peer -> results.median(workload, peer.title))
                .filter(Double::isFinite);
    }

    private void bestPeer(Workload workload, double least) {
        add(workload, "best peer", own(workload) / peers(workload).max().orElse(Double.NaN), least);
    }

    private void quicker(Workload workload, double otherTime, String other, double least) {
        add(workload, other, otherTime / own(workload), least);
    }

    private void against(Workload workload, String other, double least) {
        add(workload, other, own(workload) / results.median(workload, other), least);
    }

    private void add(Workload workload, String against, double ratio, double least) {
        if (!Double.isNaN(ratio)) {
            targets.add(new Target(workload.name() + ", against " + against, ratio, least));
        }
    }
}
