package io.forelog.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.Archive;
import io.forelog.Compression;
import io.forelog.Forelog;
import io.forelog.Header;
import io.forelog.LogException;
import io.forelog.LogFullException;
import io.forelog.LogPart;
import io.forelog.LogReader;
import io.forelog.LogView;
import io.forelog.NoSuchRecordException;
import io.forelog.Options;
import io.forelog.UnexpectedSequenceException;
import io.forelog.testkit.SimulatedDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/**
 * One seeded life of a shared log: random sets of changes, retention, purges, background work, reads, and restarts. Before each call that reaches the disk, it
 * is crashed in several ways. Each outcome must hold the model after some set: the last that was acknowledged, or a later one.
 */
final class CrashSchedule {
    enum SetUp {
        DIRECTORY,
        PACKED,
        CAPPED,
        RING,
        ARCHIVED
    }

    private static final int OUTCOMES_A_CALL = 3;
    private static final String CURSOR = "all";

    private final Random random;
    private final SetUp setUp;
    private final String name;
    private final Set<Long> states = new HashSet<>();
    private final Set<Long> checks = new HashSet<>();

    /** The model after each set that has entered the log, or may have. */
    private final List<Model> models = new ArrayList<>(List.of(new Model()));

    private final SetClock clock = new SetClock();
    private final List<String> written = new ArrayList<>();

    /** The records of the sets up to these are old, and are behind the cursor of the whole log. */
    private int oldSets = -1;

    private int consumedSets = Integer.MAX_VALUE;

    /** What was removed before the purge that is under way, and before the last that has ended. */
    private List<String> purging = List.of();

    private List<String> purged = List.of();
    private int acknowledged;
    private int archived;
    private Host host;
    private SharedLog log;
    private SharedLogView view;
    private int steps;

    /** How often the logs were seen with what a search is meant to reach. */
    int rewrittenSegments;

    int trims;
    int retentions;
    int purges;

    CrashSchedule(long seed, SetUp setUp) throws IOException {
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.setUp = setUp;
        this.name = setUp + " with seed " + seed;
        Options options = Options.defaults().withClock(clock).withSegmentSize(setUp == SetUp.RING ? 32 << 10 : 2048);
        this.host = switch (setUp) {
            case DIRECTORY -> Host.withDirectory(seed, options);
            case PACKED ->
                Host.withDirectory(
                        seed, options.withCompression(Compression.DEFLATE).withEncryption(Host.KEYS));
            case CAPPED -> Host.withDirectory(seed, options.withSizeCap(16 << 10));
            case RING -> Host.withRing(seed, 1 << 20, options);
            case ARCHIVED ->
                Host.withDirectory(
                        seed,
                        options.withArchive(
                                Archive.at("testkit:archive").withLocalBytes(seed % 2 == 0 ? 4096 : 1 << 20)));
        };
        host.tuning = seed % 4 == 0 ? Tuning.USUAL : Host.TINY;
    }

    /** Returns how many distinct states of the disk were checked. */
    int run(int stepCount) throws IOException {
        try {
            open();
            for (steps = 0; steps < stepCount; steps++) {
                step();
            }
            close();
            assertThat(host.disk.openHandles()).isEmpty();
            assertThat(host.verify().damage()).isEmpty();
            return states.size();
        } catch (IOException | RuntimeException | AssertionError e) {
            throw new AssertionError(name + ", step " + steps + ": " + e, e);
        }
    }

    private Model latest() {
        return models.get(models.size() - 1);
    }

    private void open() throws IOException {
        Host crashing = host;
        boolean[] changed = {true};
        host.disk.intercept((operation, path, bytes) -> {
            if (changed[0]) {
                crash(crashing);
            }
            changed[0] = operation != SimulatedDisk.Operation.READ && operation != SimulatedDisk.Operation.LIST;
        });
        log = host.open();
        view = host.view();
    }

    private void close() throws IOException {
        log.close();
        view.close();
        acknowledged = models.size() - 1;
        crash(host);
        host.disk.intercept((operation, path, bytes) -> {});
    }

    private void step() throws IOException {
        int choice = random.nextInt(100);
        if (choice < 61) {
            change();
        } else if (choice < 64) {
            log.sync();
            clock.pass(Duration.ofHours(1));
            oldSets = latest().set;
        } else if (choice < 66) {
            consumeAll();
        } else if (choice < 68) {
            purge();
        } else if (choice < 72) {
            snapshotAmidChanges();
        } else if (choice < 82) {
            host.background.runReady();
        } else if (choice < 89) {
            host.background.tick();
            requireNoFailure(log);
        } else if (choice < 95) {
            look();
        } else if (choice < 96) {
            close();
            rebuild();
            open();
        } else if (choice < 98) {
            restart();
        } else if (setUp == SetUp.ARCHIVED) {
            for (int round = 0; !log.awaitArchived(Duration.ZERO); round++) {
                assertThat(round).isLessThan(10);
                host.background.tick();
            }
            acknowledged = models.size() - 1;
            archived = acknowledged;
        }
        retain();
    }

    /** A full log has no room for a purge. */
    private void requireNoFailure(SharedLog owner) {
        assertThat(owner.backgroundFailures().keySet())
                .as("%s", owner.backgroundFailures())
                .isSubsetOf(setUp == SetUp.CAPPED ? Set.of("purging") : Set.of());
    }

    /** At once, so that the background finds nothing to do which the model does not know of. */
    private void retain() throws LogException {
        Model after = latest().retained(Math.min(oldSets, consumedSets));
        if (!after.streams.equals(latest().streams)) {
            models.add(after);
            log.applyRetention();
            acknowledged = models.size() - 1;
            assertThat(Model.contentOf(log)).isEqualTo(after.streams);
            retentions++;
        }
    }

    private void consumeAll() throws LogException {
        SharedLogView any = setUp == SetUp.RING ? log : view;
        log.sync();
        acknowledged = models.size() - 1;
        if (random.nextInt(3) == 0) {
            any.deleteCursor(CURSOR);
            consumedSets = Integer.MAX_VALUE;
            return;
        }
        assertThat(Model.allOf(any.readAll(CURSOR)))
                .isEqualTo(latest().allAfter(consumedSets == Integer.MAX_VALUE ? -1 : consumedSets));
        any.saveCursor(CURSOR, any.nextPosition());
        consumedSets = latest().set;
    }

    private void purge() throws IOException {
        log.sync();
        acknowledged = models.size() - 1;
        if (log.stats().log().purgePending()) {
            return;
        }
        purging = latest().lacking(written);
        try {
            log.purge();
            purged = purging;
            purges++;
        } catch (LogFullException e) {
            assertThat(setUp).isEqualTo(SetUp.CAPPED);
        }
    }

    private void change() throws IOException {
        RandomSet set = new RandomSet(random, latest(), true);
        written.addAll(set.texts);
        if (set.bad) {
            assertThatThrownBy(() -> log.apply(set.changes))
                    .isInstanceOfAny(NoSuchRecordException.class, UnexpectedSequenceException.class);
            return;
        }
        models.add(set.after);
        int number = models.size() - 1;
        try {
            if (random.nextBoolean()) {
                log.apply(set.changes);
                acknowledged = number;
            } else {
                CompletableFuture<Void> future =
                        log.applyAsync(set.changes).thenRun(() -> acknowledged = Math.max(acknowledged, number));
                if (future.isCompletedExceptionally()) {
                    future.join();
                }
            }
        } catch (LogFullException | CompletionException e) {
            assertThat(e instanceof CompletionException ? e.getCause() : e).isInstanceOf(LogFullException.class);
            assertThat(setUp).isIn(SetUp.CAPPED, SetUp.RING);
            models.remove(number);
            empty();
        }
    }

    /** As when other threads go on. It is given up if the log has taken another meanwhile, which its lock would prevent. */
    private void snapshotAmidChanges() throws IOException {
        Snapshots snapshots = log.upkeep.snapshots;
        try {
            if (random.nextBoolean()) {
                snapshots.new Taking(false).step(); // An attempt that ends after its first part.
            }
            long before = snapshots.start();
            Snapshots.Taking snapshot = snapshots.new Taking(false);
            do {
                change();
                retain();
            } while (snapshots.start() == before && snapshot.step());
        } catch (LogFullException e) {
            assertThat(setUp).isIn(SetUp.CAPPED, SetUp.RING);
        }
    }

    /** A full log can always be emptied. */
    private void empty() throws LogException {
        Model after = latest().copy();
        Changes changes = new Changes();
        latest().streams.forEach((stream, content) -> {
            changes.trimBefore(stream, content.next());
            after.keep(stream, content.next(), content.next());
        });
        models.add(after);
        log.apply(changes);
        acknowledged = models.size() - 1;
    }

    private void look() throws IOException {
        assertAllowed(log, acknowledged);
        assertAllowed(view, acknowledged);
        log.sync();
        acknowledged = models.size() - 1;
        SharedLogStats stats = log.stats();
        assertThat(stats.records())
                .isEqualTo(latest().streams.values().stream()
                        .mapToLong(each -> each.records().size())
                        .sum());
        assertThat(stats.liveBytes())
                .isEqualTo(
                        log.streamStats().stream().mapToLong(StreamStats::bytes).sum());
        if (host.tuning.equals(Tuning.USUAL)) {
            assertThat(stats.liveBytes()).isEqualTo(payloadBytes());
        }
        trims += stats.log().firstSequence() > 0 ? 1 : 0;
        rewrittenSegments += (int) stats.log().segments().stream()
                .filter(each -> each.bytes() < 5 * (each.nextSequence() - each.firstSequence()) + 300
                        && each.nextSequence() - each.firstSequence() > 20)
                .count();
    }

    private long payloadBytes() throws LogException {
        long bytes = 0;
        for (String stream : log.streams()) {
            try (LogReader reader = log.stream(stream).reader(log.stream(stream).firstSequence())) {
                while (reader.next()) {
                    bytes += Stream.of(reader.key(), reader.value())
                            .filter(Objects::nonNull)
                            .mapToInt(ByteBuffer::remaining)
                            .sum();
                    for (Header header : reader.headers()) {
                        bytes += 2 + header.name().length() + (header.value() == null ? 0 : header.value().length);
                    }
                }
            }
        }
        return bytes;
    }

    /** Goes on from what a crash has left. */
    private void restart() throws IOException {
        host.disk.intercept((operation, path, bytes) -> {});
        host = host.on(random.nextBoolean() ? host.disk.afterKill() : host.disk.afterPowerLoss());
        open();
        int found = assertAllowed(log, acknowledged);
        models.subList(found + 1, models.size()).clear();
        acknowledged = found;
        oldSets = Math.min(oldSets, latest().set);
        consumedSets = consumedSets == Integer.MAX_VALUE ? consumedSets : Math.min(consumedSets, latest().set);
    }

    /** With nothing lost, an index that is rebuilt is the same. No copy has what was removed. */
    private void rebuild() throws IOException {
        Host other = host.on(host.disk.afterKill());
        long first;
        try (LogView carrier = Forelog.openView(Host.LOG, other.options())) {
            first = carrier.firstSequence();
        }
        Forelog.copy(Host.LOG, "testkit:copy", LogPart.all().from(first), other.options());
        try (SharedLogView copy = SharedLog.openView("testkit:copy", other.options())) {
            assertThat(copy.lossMarked()).isTrue();
            assertAllowed(copy, models.size() - 1);
        }
        Forelog.copy(Host.LOG, "testkit:restored", other.options());
        try (SharedLogView whole = SharedLog.openView("testkit:restored", other.options())) {
            assertThat(whole.lossMarked()).isFalse();
            assertAllowed(whole, models.size() - 1);
        }
        assertThat(SharedLog.verify("testkit:restored", other.options()).damage())
                .isEmpty();
        for (String place : List.of("/copy", "/restored")) {
            Host.assertHasNone(other.disk.path(place), latest().lacking(written));
        }
    }

    private int assertAllowed(SharedLogView any, int least) throws LogException {
        Map<String, Model.Content> found = Model.contentOf(any);
        List<String> all = Model.allOf(any);
        for (int number = models.size() - 1; number >= least; number--) {
            if (models.get(number).streams.equals(found)
                    && models.get(number).all().equals(all)) {
                return number;
            }
        }
        throw new AssertionError("found " + found + " " + all + "\n but set " + least + " of " + (models.size() - 1)
                + " left " + models.get(least).streams + " " + models.get(least).all());
    }

    private void crash(Host crashing) {
        for (int outcome = 0; outcome <= OUTCOMES_A_CALL; outcome++) {
            SimulatedDisk left = outcome == 0 ? crashing.disk.afterKill() : crashing.disk.afterPowerLoss();
            long state = left.fingerprint();
            states.add(state);
            // The same bytes need another look when more has been promised since.
            if (checks.add(31 * state + acknowledged)) {
                try {
                    recover(crashing.on(left), Math.floorMod(state, 8));
                } catch (IOException e) {
                    throw new AssertionError("after a crash: " + e, e);
                }
            }
        }
    }

    private void recover(Host left, int variant) throws IOException {
        if (setUp == SetUp.ARCHIVED && variant < 3 && archived > 0) {
            restore(left.on(left.disk.afterKill()));
        }
        if (variant == 1) {
            Host.assertHasNone(left.disk.path("/"), purged);
        }
        SharedLog recovered = left.open();
        Model found = models.get(assertAllowed(recovered, acknowledged));
        if (variant == 0) {
            // It goes on working, and what it has shown stays.
            boolean wasPurging = recovered.stats().log().purgePending();
            Model after = found.retained(oldSets);
            recovered.deleteCursor(CURSOR);
            recovered.drop("a");
            after.drop("a");
            left.background.tick();
            requireNoFailure(recovered);
            Host again = left.on(left.disk.afterPowerLoss());
            if (wasPurging && recovered.backgroundFailures().isEmpty()) {
                assertThat(recovered.stats().log().purgePending()).isFalse();
                Host.assertHasNone(again.disk.path("/"), purging);
            }
            assertThat(again.verify().damage()).isEmpty();
            assertThat(Model.contentOf(again.open())).isEqualTo(after.streams);
        }
    }

    private void restore(Host left) throws IOException {
        Options options = left.options();
        SharedLog restored = left.open(
                "testkit:restored",
                options.withArchive(options.archive().orElseThrow().withRestore(true)));
        assertThat(restored.lossMarked()).isTrue();
        assertAllowed(restored, archived);
    }
}
