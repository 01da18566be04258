package io.forelog.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Archives;
import io.forelog.Compression;
import io.forelog.Forelog;
import io.forelog.Options;
import io.forelog.RepairMode;
import io.forelog.s3.S3Provider;
import io.forelog.streams.SharedLog;
import io.forelog.system.GoldenFiles.Place;
import io.forelog.system.GoldenFiles.Storage;
import io.forelog.testkit.SimulatedObjectStore;
import io.forelog.testkit.SimulatedObjectStore.Fate;
import io.forelog.testkit.SimulatedObjectStore.Kind;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Year;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;

/** A golden log while it is written: its places, what it should hold, and the ways in which its owner can end. */
final class GoldenDraft {
    /** The facts that a ledger knows. The others are taken from the release that writes. */
    private static final Pattern IN_A_LEDGER =
            Pattern.compile("\\[.*|first|next|committed|(record|cursor|checkpoint) .*");

    private static final int SECTOR = 512;
    private static final int SLOT_BLOCK = 4096;
    private static final int RING_TABLES_END = 64 << 10;

    final Place log;

    /** Null if there is none. */
    final Place archive;

    /** By stream; that of a plain log has the empty name. */
    final Map<String, GoldenLedger> ledgers = new TreeMap<>();

    /** While this is set, owners can read S3 and not write it. */
    volatile boolean outage;

    private final boolean crashes;
    private final GoldenFiles files;
    private final SimulatedObjectStore store = new SimulatedObjectStore(1);

    /** Once this holds an empty text, the next flush to S3 puts its key there, and never arrives. */
    private final AtomicReference<String> lostFlush = new AtomicReference<>();

    private Map<String, byte[]> logFiles;
    private Map<String, byte[]> archiveFiles;
    private GoldenFacts shipped;
    private GoldenFacts history;
    private boolean torn;

    interface Step {
        void run() throws Exception;
    }

    GoldenDraft(Path scratch, Storage storage, Storage archiveStorage, boolean crashes) throws IOException {
        this.files = new GoldenFiles(scratch, store.client());
        this.crashes = crashes;
        this.log = files.place(storage, "log");
        this.archive = archiveStorage == null ? null : files.place(archiveStorage, GoldenFiles.ARCHIVE);
        log.clear();
        if (archive != null) {
            archive.clear();
        }
    }

    boolean crashes() {
        return crashes;
    }

    GoldenLedger ledger(String stream) {
        return ledgers.computeIfAbsent(stream, name -> new GoldenLedger());
    }

    /** The options of an owner in that year, without a key if its id is 0. It ships only when it is told to, or closes. */
    Options options(int year, Compression codec, int keyId) throws IOException {
        Options options = unlinked(year, codec, keyId);
        return archive == null
                ? options
                : options.withArchive(archive.asArchive()
                        .withDelay(Duration.ofDays(1))
                        .withHistory(Duration.ofDays(3653))
                        .withLocalBytes(24 << 10));
    }

    Options unlinked(int year, Compression codec, int keyId) throws IOException {
        Options options = log.reachedBy(Options.defaults())
                .withClock(Clock.fixed(Year.of(year).atDay(1).atStartOfDay().toInstant(ZoneOffset.UTC), ZoneOffset.UTC))
                .withOwnerName("gölden")
                .withTakeOver(true)
                .withSegmentSize(16 << 10)
                .withCompression(codec)
                .withProperty("ring.block", "512");
        options = (archive == null ? options : archive.reachedBy(options))
                .withProperty(S3Provider.CLIENT, store.client(this::fateOf));
        return keyId == 0 ? options : options.withEncryption(GoldenFiles.keysUpTo(keyId));
    }

    private Fate fateOf(SimulatedObjectStore.Request request) {
        if (request.kind() != Kind.PUT) {
            return Fate.ANSWERED;
        }
        String key = request.key();
        String lost = lostFlush.updateAndGet(old -> "".equals(old) && key.matches(".*/\\d{8}") ? key : old);
        return outage || key.equals(lost) ? Fate.LOST : Fate.ANSWERED;
    }

    /** Notes that the archive has all that the ledgers have. */
    void allIsShipped() {
        shipped = written();
        history = new GoldenFacts();
        if (!isShared()) {
            ledger("").describeRecords(history, "", 0);
        }
    }

    /** Takes the files as a kill of the running owner would leave them. */
    void kill() throws Exception {
        await(() -> {
            Map<String, byte[]> earlier = log.read();
            Thread.sleep(700);
            take();
            return earlier.keySet().equals(logFiles.keySet())
                    && earlier.keySet().stream().allMatch(name -> Arrays.equals(earlier.get(name), logFiles.get(name)));
        });
    }

    private void take() throws IOException {
        logFiles = log.read();
        archiveFiles = archive == null ? Map.of() : archive.read();
    }

    /** After {@link #kill}, adds what a crash would leave of a flush that this step starts. */
    void tearTail(Callable<Future<?>> append) throws Exception {
        torn = true;
        if (log.storage() != Storage.S3) {
            append.call().get();
            tear(logFiles, log.read());
            return;
        }
        // An object is whole or missing, so there the tail is a flush that has overtaken the one before.
        lostFlush.set("");
        var first = append.call();
        await(() -> !lostFlush.get().isEmpty());
        var second = append.call();
        await(() -> log.read().size() > logFiles.size());
        log.read().forEach(logFiles::putIfAbsent);
        lostFlush.set(null);
        first.get();
        second.get();
    }

    /** After {@link #kill}, adds the start of what this step ships. */
    void tearArchive(Step ship) throws Exception {
        if (archive != null && archive.storage() != Storage.S3) {
            ship.run();
            tear(archiveFiles, archive.read());
        }
    }

    /** Takes over the first sectors of what has changed in the segments. */
    private static void tear(Map<String, byte[]> before, Map<String, byte[]> after) {
        before.replaceAll((name, old) -> {
            byte[] now = after.get(name);
            if (now == null || !(name.endsWith(".segment") || name.equals("ring"))) {
                return old;
            }
            byte[] padded = Arrays.copyOf(old, now.length);
            int from = name.equals("ring") ? RING_TABLES_END : 0;
            int to = now.length;
            while (from < to && padded[from] == now[from]) {
                from++;
            }
            while (from < to && padded[to - 1] == now[to - 1]) {
                to--;
            }
            int cut = Math.max(from, Math.min((from + to) / 2, from + 3 * SECTOR) / SECTOR * SECTOR);
            byte[] left = Arrays.copyOf(old, Math.max(old.length, cut));
            System.arraycopy(now, from, left, from, cut - from);
            return left;
        });
    }

    /** After {@link #kill}, leaves of the one swap of that value since then only its second copy, as a crash before the sync may. */
    void leaveSwapHalfDone(String file, Map<String, byte[]> earlier) {
        byte[] left = earlier.get(file).clone();
        for (int at = SLOT_BLOCK; at < left.length; at += 2 * SLOT_BLOCK) {
            System.arraycopy(logFiles.get(file), at, left, at, SLOT_BLOCK);
        }
        logFiles.put(file, left);
    }

    /** Damages the frame of a closed, plain log that has those bytes, and repairs the log as the command does. */
    void damageAndRepair(byte[] bytes, RepairMode mode, Options options) throws IOException {
        Map<String, byte[]> content = log.read();
        String sought = new String(bytes, StandardCharsets.ISO_8859_1);
        for (byte[] file : content.values()) {
            int at = new String(file, StandardCharsets.ISO_8859_1).indexOf(sought);
            if (at >= 0) {
                file[at] ^= 1;
            }
        }
        log.fill(content);
        assertThat(Forelog.repair(log.location(), mode, log.folder().resolve("removed-1"), options)
                        .damage())
                .hasSize(1);
    }

    static void await(Callable<Boolean> condition) throws Exception {
        for (int attempt = 0; !condition.call(); attempt++) {
            assertThat(attempt).as("attempts").isLessThan(500);
            Thread.sleep(20);
        }
    }

    private boolean isShared() {
        return !ledgers.containsKey("");
    }

    /** Like {@link #allIsShipped}, for an archive whose history has passed. */
    void onlyTheLogIsShipped() {
        shipped = written();
        history = shipped;
    }

    private GoldenFacts written() {
        GoldenFacts facts = new GoldenFacts();
        ledgers.forEach((stream, ledger) -> ledger.describe(facts, isShared() ? GoldenFacts.prefix(stream) : ""));
        return facts;
    }

    /** Once no owner is left: checks the files against the ledgers, and zips them with their facts. Without a ledger, the log is a deleted one. */
    void save(Path folder, String name) throws IOException {
        if (!crashes) {
            take();
        }
        if (!ledgers.isEmpty()) {
            GoldenFiles.zip(expected(), folder.resolve(name + "-expected.zip"));
        }
        GoldenFiles.zip(logFiles, folder.resolve(name + (archive == null ? ".zip" : "-log.zip")));
        if (archive != null) {
            GoldenFiles.zip(archiveFiles, folder.resolve(name + "-archive.zip"));
        }
    }

    private Map<String, byte[]> expected() throws IOException {
        Map<String, byte[]> texts = new TreeMap<>();
        Options options =
                log.reachedBy(Options.defaults()).withTakeOver(true).withEncryption(GoldenFiles.keysUpTo(300));
        log.fill(logFiles);
        if (archive != null) {
            archive.fill(archiveFiles);
            options = archive.asArchiveIn(options);
        }
        GoldenFacts facts = GoldenFacts.ofView(log, isShared(), options);
        facts.requireSameAs(written(), "the log", IN_A_LEDGER.asMatchPredicate());
        assertThat(facts.is(GoldenFacts.STORED + "closed")).isEqualTo(!crashes);
        texts.put("log.txt", facts.text());
        if (shipped != null) {
            GoldenFacts archived = GoldenFacts.ofView(archive, isShared(), options);
            archived.requireSameAs(
                    isShared() ? shipped : history, "the archive", fact -> fact.matches("\\[.*|record .*"));
            texts.put("archive.txt", archived.text());
            Place target = files.place(Storage.DIRECTORY, "restored");
            target.clear();
            Options restoring = archive.restoredBy(
                    options.withClock(unlinked(2028, Compression.NONE, 0).clock()));
            Archives.restore(target.location(), restoring);
            GoldenFacts restored = GoldenFacts.ofView(target, isShared(), restoring);
            restored.requireSameAs(shipped, "the restored log", IN_A_LEDGER.asMatchPredicate());
            texts.put("restored.txt", restored.text());
            archive.fill(archiveFiles);
        }
        if (torn) {
            assertThat(cutBytes(options)).as("the torn tail").isPositive();
        }
        return texts;
    }

    private long cutBytes(Options options) throws IOException {
        if (isShared()) {
            try (SharedLog owner = SharedLog.open(log.location(), options)) {
                return owner.recovery().cutBytes();
            }
        }
        try (Forelog owner = Forelog.open(log.location(), options)) {
            return owner.recovery().cutBytes();
        }
    }
}
