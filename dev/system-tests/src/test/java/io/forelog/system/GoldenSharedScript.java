package io.forelog.system;

import static io.forelog.Compression.DEFLATE;
import static io.forelog.Compression.LZ4;
import static io.forelog.Compression.NONE;
import static io.forelog.Compression.ZSTD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Archives;
import io.forelog.Options;
import io.forelog.RepairMode;
import io.forelog.streams.Changes;
import io.forelog.streams.SharedLog;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Random;

/** The pasts of the golden logs that are shared. The README beside the logs says what each leaves. */
final class GoldenSharedScript {
    private final GoldenDraft draft;

    GoldenSharedScript(GoldenDraft draft) {
        this.draft = draft;
    }

    void everything() throws Exception {
        longPast();
        try (SharedLog log = open(draft.options(2028, ZSTD, 300).withSegmentSize(1 << 20))) {
            everyChange(log, "late");
            ship(log);
            if (draft.crashes()) {
                log.stream("büsy").append(draft.ledger("büsy").noisy());
                draft.kill();
                draft.tearTail(
                        () -> log.applyAsync(new Changes().drop("slow").add("torn", new GoldenLedger().noisy())));
                draft.tearArchive(() -> log.awaitArchived(Duration.ofMinutes(1)));
            }
        }
    }

    private void longPast() throws Exception {
        try (SharedLog log = open(draft.options(2024, NONE, 0))) {
            // The first of these dead segments are trimmed, and those after the slow stream's record are rewritten.
            fillAndDrop(log, 4);
            add(log, "slow", 3, 100);
            add(log, "expired", 3, 100);
            log.apply(retain(new Changes(), "expired", Duration.ofDays(1)));
            everyChange(log, "early");
            fillAndDrop(log, 10);
            pages(log);
            Changes many = new Changes();
            for (int i = 0; i < 70; i++) {
                many.add("cuts", draft.ledger("cuts").tiny(2))
                        .truncateFrom("cuts", draft.ledger("cuts").truncateFrom(i + 1L));
            }
            // Enough for a snapshot of several parts.
            for (int i = 0; i < 4; i++) {
                put(many, "group " + i, "state", ("group " + i).repeat(500));
            }
            log.apply(many);
            ship(log);
        }
        try (SharedLog log = open(draft.options(2025, DEFLATE, 0))) {
            add(log, "büsy", 6, 600);
            log.applyRetention();
            draft.ledger("expired").trimBefore(3);
            log.saveCursor("projection", log.nextPosition());
        }
        try (SharedLog log = open(draft.options(2026, LZ4, 1))) {
            add(log, "büsy", 6, 600);
            log.stream("paged/a").trimBefore(draft.ledger("paged/a").trimBefore(900));
        }
        if (draft.archive != null) {
            draft.allIsShipped();
        }
    }

    /** Two streams whose full pages are records, and one whose page is short enough to stay in the snapshot. */
    private void pages(SharedLog log) throws IOException {
        Random random = new Random(1);
        while (draft.ledger("paged/a").next < 1050 || draft.ledger("paged/b").next < 1050) {
            Changes changes = new Changes();
            for (String stream : new String[] {"paged/a", "paged/b", "paged/a", "paged/b"}) {
                changes.add(stream, draft.ledger(stream).tiny(1 + random.nextInt(60)));
            }
            log.apply(changes);
        }
        log.stream("paged/whole").append(draft.ledger("paged/whole").tiny(1030));
        log.stream("paged/whole").trimBefore(draft.ledger("paged/whole").trimBefore(1000));
        log.stream("paged/b").trimBefore(draft.ledger("paged/b").trimBefore(1000));
    }

    private void fillAndDrop(SharedLog log, int batches) throws IOException {
        for (int i = 0; i < batches; i++) {
            add(log, "dropped", 4, 3000);
        }
        drop(log, "dropped");
    }

    private void everyChange(SharedLog log, String round) throws IOException {
        String cut = "cut/" + round;
        String reset = "reset/" + round;
        add(log, cut, 8, 20);
        add(log, reset, 3, 20);
        Changes changes = new Changes()
                .put(cut, "gone", new byte[1])
                .truncateFrom(cut, draft.ledger(cut).truncateFrom(6))
                .add(cut, draft.ledger(cut).batch(3, 20))
                .trimBefore(cut, draft.ledger(cut).trimBefore(1))
                .reset(reset, draft.ledger(reset).reset(1L << 40))
                .add(reset, draft.ledger(reset).batch(2, 20));
        retain(changes, cut, Duration.ofDays(36_500))
                .saveCursor(cut, "worker", 4)
                .saveCursor(cut, "gone", 2)
                .deleteCursor(cut, "gone");
        draft.ledger(cut).state.put("cursor worker", 4);
        put(changes, cut, "vöte", "ö");
        put(changes, "values", round, "");
        put(changes, "values", "round", round);
        log.apply(changes);
        log.stream(cut).remove("gone");
        add(log, "again", 2, 20);
        drop(log, "again");
        add(log, "again", 1, 30);
        add(log, "gone/" + round, 1, 20);
        drop(log, "gone/" + round);
    }

    /** A purge that waits for the archive's history. */
    void purged() throws Exception {
        try (SharedLog log = open(draft.options(2024, ZSTD, 1))) {
            everyChange(log, "early");
            ship(log);
            log.purge();
            assertThat(log.stats().log().purgePending()).isTrue();
        }
    }

    void restored() throws Exception {
        longPast();
        draft.log.clear();
        Archives.restore(draft.log.location(), draft.options(2028, ZSTD, 300));
    }

    /** One stream loses records, and another its creation. Only a snapshot, as a close leaves one, still has the name of that. */
    void salvaged(boolean accepted) throws Exception {
        Options options = draft.options(2024, NONE, 0);
        GoldenLedger gapped = draft.ledger("gapped");
        GoldenLedger nameless = new GoldenLedger();
        Map<String, byte[]> withoutSnapshot;
        try (SharedLog log = open(options)) {
            add(log, "gapped", 3, 100);
            log.apply(new Changes().add("gapped", gapped.batch(3, 100)).add("nameless", nameless.tiny(2)));
            log.stream("nameless").append(nameless.tiny(2));
            add(log, "gapped", 3, 100);
            everyChange(log, "early");
            withoutSnapshot = draft.log.read();
        }
        if (!accepted) {
            draft.log.fill(withoutSnapshot);
            nameless.trimBefore(2);
        }
        draft.damageAndRepair(gapped.valueOf(3), RepairMode.SALVAGE, options);
        gapped.lose(3, 6);
        nameless.lose(0, 2);
        draft.ledgers.put(accepted ? "nameless" : "unnamed-1", nameless);
        if (accepted) {
            try (SharedLog log = open(options)) {
                log.acceptLoss();
                everyChange(log, "late");
                if (draft.crashes()) {
                    draft.kill();
                }
            }
        }
    }

    private SharedLog open(Options options) throws IOException {
        return SharedLog.open(draft.log.location(), options);
    }

    private void add(SharedLog log, String stream, int records, int valueBytes) throws IOException {
        log.stream(stream).append(draft.ledger(stream).batch(records, valueBytes));
    }

    private void put(Changes changes, String stream, String name, String value) {
        changes.put(stream, name, value.getBytes(UTF_8));
        draft.ledger(stream).state.put("value " + name, GoldenFacts.shown(value.getBytes(UTF_8)));
    }

    private Changes retain(Changes changes, String stream, Duration age) {
        draft.ledger(stream).state.put("retention", age);
        return changes.setRetentionAge(stream, age);
    }

    private void drop(SharedLog log, String stream) throws IOException {
        log.drop(stream);
        draft.ledgers.remove(stream);
    }

    private void ship(SharedLog log) throws IOException {
        if (draft.archive != null) {
            assertThat(log.awaitArchived(Duration.ofMinutes(1))).isTrue();
            draft.allIsShipped();
        }
    }
}
