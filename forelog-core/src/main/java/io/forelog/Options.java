package io.forelog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.forelog.catalog.Contention;
import io.forelog.catalog.LogKind;
import io.forelog.catalog.Ownership;
import io.forelog.catalog.PageWriter;
import io.forelog.codec.CodecId;
import io.forelog.format.FrameTransforms;
import io.forelog.format.KeySource;
import io.forelog.owner.OwnerSettings;
import io.forelog.runtime.BulkWindow;
import io.forelog.runtime.SharedWorkers;
import io.forelog.runtime.Workers;
import io.forelog.storage.Traits;
import io.forelog.tier.ArchiveSettings;
import io.forelog.upkeep.Compaction;
import io.forelog.upkeep.Retention;
import io.forelog.write.WriteSettings;
import java.time.Clock;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;

/**
 * How a log is opened. Immutable: each {@code with} method returns a copy, and refuses a value out of range with an
 * {@link IllegalArgumentException}. Options may differ from one open to the next: only the {@link Archive} is stored.
 */
public final class Options {
    private static final long KIB = 1 << 10;
    private static final long MIB = 1 << 20;
    private static final long GIB = 1 << 30;
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();
    private static final Options DEFAULTS = new Options(new Values());

    /** Changed only before it is handed to the constructor, whose final field then publishes it safely. */
    private static final class Values implements Cloneable {
        long segmentSize = 64 * MIB;
        Duration segmentAge = Duration.ofDays(7);
        long batchLimit = 64 * MIB;
        long bufferSize = 16 * MIB;
        int flushPadding = 1;
        long readAhead = 8 * MIB;
        long bulkReadBytes = BulkWindow.MAX_BYTES;
        long bulkWriteBytes = BulkWindow.MAX_BYTES;
        long bulkSegmentSize = 256 * MIB;
        long retentionBytes = Long.MAX_VALUE;
        Duration retentionAge = FOREVER;
        long retentionRecords = Long.MAX_VALUE;
        long cursorLimit = Long.MAX_VALUE;
        long sizeCap = Long.MAX_VALUE;
        Duration fullWait = Duration.ZERO;
        boolean backgroundCompaction = false;
        long compactionMemory = 64 * MIB;
        Duration tombstoneAge = FOREVER;
        boolean createIfMissing = true;
        Duration standby = Duration.ZERO;
        Duration lease = Duration.ofSeconds(10);
        String ownerName = "";
        String expectedOwnerName = "";
        Clock clock = Clock.systemUTC();
        Map<String, Object> properties = Map.of();

        ProgressListener progress = new ProgressListener() {};

        boolean keysRequired = false;
        int pageUnit = PageWriter.DEFAULT_UNIT;

        @Nullable
        Boolean takeOver;

        @Nullable
        Compression compression;

        @Nullable
        KeyRing keys;

        @Nullable
        Archive archive;

        @Nullable
        Supplier<Workers> workers;

        @Nullable
        LogKind kind = LogKind.PLAIN;

        boolean isCommand;

        Values copy() {
            try {
                return (Values) super.clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    private final Values values;

    private Options(Values values) {
        this.values = values;
    }

    private Options with(Consumer<Values> change) {
        Values copy = values.copy();
        change.accept(copy);
        return new Options(copy);
    }

    /** {@return the options that the methods without an {@code Options} argument use} */
    public static Options defaults() {
        return DEFAULTS;
    }

    /**
     * Reads options from text, such as {@code segment-size = 16MiB} and {@code retention-age = 7d}. A name is that of a {@code with} method
     * or of a storage's property, in any case and with or without hyphens, dots or underscores between its words. Sizes and times are written as on the command line.
     *
     * @param properties all of which must be Forelog's
     * @return the defaults, with those changed
     * @throws IllegalArgumentException for a value that makes no sense, and for an unknown name, with the nearest known one
     */
    public static Options from(Properties properties) {
        return OptionsText.parse(properties);
    }

    /** Lists the options that differ from the defaults. Of keys and of the storages' properties, it shows no content. */
    @Override
    public String toString() {
        return OptionsText.describe(this);
    }

    /** {@return the size at which a new segment is started; a larger batch gets a segment of its own. Unless it is set, it is 256 MiB in bulk on an object store} */
    public long segmentSize() {
        return values.segmentSize;
    }

    /**
     * {@return a copy with that {@link #segmentSize()}}
     *
     * @param bytes from 512 bytes to 1 TiB
     */
    public Options withSegmentSize(long bytes) {
        return with(copy -> {
            copy.segmentSize = within("the segment size", bytes, KIB / 2, 1024 * GIB);
            copy.bulkSegmentSize = 0;
        });
    }

    /** {@return the age after which the next append starts a new segment} */
    public Duration segmentAge() {
        return values.segmentAge;
    }

    /**
     * {@return a copy with that {@link #segmentAge()}}
     *
     * @param age at least a millisecond
     */
    public Options withSegmentAge(Duration age) {
        within("the segment age in milliseconds", millis(age), 1, Long.MAX_VALUE);
        return with(copy -> copy.segmentAge = age);
    }

    /** {@return the most bytes that the keys and values of one batch, or one value, may have} */
    public long batchLimit() {
        return values.batchLimit;
    }

    /**
     * {@return a copy with that {@link #batchLimit()}}
     *
     * @param bytes up to 1 GiB
     */
    public Options withBatchLimit(long bytes) {
        return with(copy -> copy.batchLimit = within("the batch limit", bytes, 1, GIB));
    }

    /** {@return how many bytes may wait for a flush before callers are held back; one batch may go past it. Unless it is set, it grows with the backlog on an object store} */
    public long bufferSize() {
        return values.bufferSize;
    }

    /**
     * {@return a copy with that {@link #bufferSize()}}
     *
     * @param bytes from 4 KiB to 1 GiB
     */
    public Options withBufferSize(long bytes) {
        return with(copy -> {
            copy.bufferSize = within("the buffer size", bytes, 4 * KIB, GIB);
            copy.bulkWriteBytes = bytes;
        });
    }

    /** {@return the number of bytes to a multiple of which each flush is padded} */
    public int flushPadding() {
        return values.flushPadding;
    }

    /**
     * Pads flushes, for a disk that can garble a whole sector when the power fails during a write to it. With the
     * disk's physical sector size here, a sector that holds acknowledged records is never written again.
     *
     * @param bytes a power of two, up to 65536
     * @return a copy with that {@link #flushPadding()}
     */
    public Options withFlushPadding(int bytes) {
        if (Long.bitCount(within("the flush padding", bytes, 1, 64 * KIB)) != 1) {
            throw new IllegalArgumentException("the flush padding must be a power of two, not " + bytes);
        }
        return with(copy -> copy.flushPadding = bytes);
    }

    /** {@return the most bytes that one reader reads and checks ahead, on other threads. Unless it is set, it grows with the backlog on an object store} */
    public long readAhead() {
        return values.readAhead;
    }

    /**
     * {@return a copy with that {@link #readAhead()}}
     *
     * @param bytes up to 1 GiB; below 512 KiB, readers use no other thread
     */
    public Options withReadAhead(long bytes) {
        return with(copy -> {
            copy.readAhead = within("the read-ahead", bytes, 0, GIB);
            copy.bulkReadBytes = bytes;
        });
    }

    /** {@return how appended records are compressed} */
    public Compression compression() {
        return values.compression == null ? Compression.NONE : values.compression;
    }

    /**
     * Chooses the codec. Until this is called, appended records are not compressed, and those that a copy, a compaction
     * or a repair writes again keep the codec that they had.
     *
     * @param compression for all that is written
     * @return a copy with that {@link #compression()}
     */
    public Options withCompression(Compression compression) {
        return with(copy -> copy.compression = requireNonNull(compression));
    }

    /** {@return the keys with which records are read and written, if any} */
    public Optional<KeyRing> encryption() {
        return Optional.ofNullable(values.keys);
    }

    /**
     * Encrypts the keys and values of all records that are written, with XAES-256-GCM under the ring's current key. From
     * then on, an owner without keys cannot append. Records that the log has already stay as they are.
     *
     * @param keys with the keys of all records that are to be read
     * @return a copy with that {@link #encryption()}
     */
    public Options withEncryption(KeyRing keys) {
        return with(copy -> copy.keys = requireNonNull(keys));
    }

    /**
     * Tells what becomes of an owner that opens an encrypted log without keys.
     *
     * @return true if it is refused before any write; false if it may trim and truncate, and only its appends are refused
     */
    public boolean keysRequired() {
        return values.keysRequired;
    }

    /**
     * {@return a copy with that {@link #keysRequired()}}
     *
     * @param required the new value
     */
    public Options withKeysRequired(boolean required) {
        return with(copy -> copy.keysRequired = required);
    }

    /** {@return the archive that was named. Without one, a log goes on with the archive that it has stored, if any} */
    public Optional<Archive> archive() {
        return Optional.ofNullable(values.archive);
    }

    /**
     * Has an owner ship the log's records to an archive. The log stores that link.
     *
     * @param archive where, and on which terms
     * @return a copy with that {@link #archive()}
     */
    public Options withArchive(Archive archive) {
        return with(copy -> copy.archive = requireNonNull(archive));
    }

    /** {@return how many bytes retention keeps: it drops the oldest segment while the others have that many} */
    public long retentionBytes() {
        return values.retentionBytes;
    }

    /**
     * {@return a copy with that {@link #retentionBytes()}}
     *
     * @param bytes {@code Long.MAX_VALUE} is no limit
     */
    public Options withRetentionBytes(long bytes) {
        return with(copy -> copy.retentionBytes = within("the bytes to retain", bytes, 1, Long.MAX_VALUE));
    }

    /** {@return the age of the records that retention drops: all before the first that is no older} */
    public Duration retentionAge() {
        return values.retentionAge;
    }

    /**
     * {@return a copy with that {@link #retentionAge()}}
     *
     * @param age the new value
     */
    public Options withRetentionAge(Duration age) {
        within("the age to retain in milliseconds", millis(age), 1, Long.MAX_VALUE);
        return with(copy -> copy.retentionAge = age);
    }

    /** {@return how many of the newest sequences retention keeps} */
    public long retentionRecords() {
        return values.retentionRecords;
    }

    /**
     * {@return a copy with that {@link #retentionRecords()}}
     *
     * @param count {@code Long.MAX_VALUE} is no limit
     */
    public Options withRetentionRecords(long count) {
        return with(copy -> copy.retentionRecords = within("the records to retain", count, 0, Long.MAX_VALUE));
    }

    /** {@return by how many bytes a cursor may lag, as {@link CursorStats#lagBytes()} counts them, and still be a hold} */
    public long cursorLimit() {
        return values.cursorLimit;
    }

    /**
     * Keeps a consumer that has died from filling the log. Retention and compaction pass a cursor that lags by more than this, and its
     * reader then gets a {@link NoSuchRecordException} that says how many records it has missed. The limit removes nothing by itself.
     *
     * @param bytes {@code Long.MAX_VALUE} is no limit
     * @return a copy with that {@link #cursorLimit()}
     */
    public Options withCursorLimit(long bytes) {
        return with(copy -> copy.cursorLimit = within("the cursor limit", bytes, 0, Long.MAX_VALUE));
    }

    /** {@return the most that appends may bring {@link LogStats#bytes()} to; segments take an eighth of it at most} */
    public long sizeCap() {
        return values.sizeCap;
    }

    /**
     * {@return a copy with that {@link #sizeCap()}}
     *
     * @param bytes at least 4 KiB; {@code Long.MAX_VALUE} is no cap
     */
    public Options withSizeCap(long bytes) {
        return with(copy -> copy.sizeCap = within("the size cap", bytes, 4 * KIB, Long.MAX_VALUE));
    }

    /** {@return how long an append waits for room when the log is full and cleaning frees nothing} */
    public Duration fullWait() {
        return values.fullWait;
    }

    /**
     * {@return a copy with that {@link #fullWait()}}
     *
     * @param wait the new value
     */
    public Options withFullWait(Duration wait) {
        within("the wait in milliseconds", millis(wait), 0, Long.MAX_VALUE);
        return with(copy -> copy.fullWait = wait);
    }

    /** {@return whether the owner compacts sealed segments by itself, whenever half of them are new} */
    public boolean backgroundCompaction() {
        return values.backgroundCompaction;
    }

    /**
     * {@return a copy with that {@link #backgroundCompaction()}}
     *
     * @param on the new value
     */
    public Options withBackgroundCompaction(boolean on) {
        return with(copy -> copy.backgroundCompaction = on);
    }

    /** {@return the heap that a compaction may fill with keys, or a quarter of all heap if that is less} */
    public long compactionMemory() {
        return values.compactionMemory;
    }

    /**
     * {@return a copy with that {@link #compactionMemory()}}
     *
     * @param bytes from 4 KiB to 1 GiB; less means more passes
     */
    public Options withCompactionMemory(long bytes) {
        return with(copy -> copy.compactionMemory = within("the compaction memory", bytes, 4 * KIB, GIB));
    }

    /** {@return the age at which a compaction removes a key's last tombstone too} */
    public Duration tombstoneAge() {
        return values.tombstoneAge;
    }

    /**
     * {@return a copy with that {@link #tombstoneAge()}}
     *
     * @param age the new value
     */
    public Options withTombstoneAge(Duration age) {
        within("the tombstone age in milliseconds", millis(age), 0, Long.MAX_VALUE);
        return with(copy -> copy.tombstoneAge = age);
    }

    /** {@return whether an owner creates the log if there is none; a view never does} */
    public boolean createIfMissing() {
        return values.createIfMissing;
    }

    /**
     * {@return a copy with that {@link #createIfMissing()}}
     *
     * @param create the new value
     */
    public Options withCreateIfMissing(boolean create) {
        return with(copy -> copy.createIfMissing = create);
    }

    /**
     * Tells what becomes of a log that was not closed, on a storage without locks, where its owner may be running. Until {@link
     * #withTakeOver} is called, an open takes the log over at once, which loses nothing. A restore, a repair and a deletion then knock first,
     * and are refused if the owner answers within the {@link #lease()} that it has stored. A {@link #standby()} comes before all of this.
     *
     * @return false if an open throws {@link LogLockedException} instead
     */
    public boolean takeOver() {
        return !Boolean.FALSE.equals(values.takeOver);
    }

    /**
     * {@return a copy with that {@link #takeOver()}}
     * @param takeOver with true, a restore, a repair and a deletion shut out a running owner too. With false, a repair and a deletion are refused without a knock
     */
    public Options withTakeOver(boolean takeOver) {
        return with(copy -> copy.takeOver = takeOver);
    }

    /** {@return for how long a caller who needs to own the log waits for its owner to close or fall silent} */
    public Duration standby() {
        return values.standby;
    }

    /**
     * Has an open, a restore, a repair or a deletion wait for the log's owner. Of several standbys one takes over, and the others go on waiting.
     * When the time is up, the call throws {@link LogLockedException}. An interrupt ends it too.
     *
     * @param wait zero, the default, is no standby
     * @return a copy with that {@link #standby()}
     */
    public Options withStandby(Duration wait) {
        if (wait.isNegative()) {
            throw new IllegalArgumentException("the standby must not be negative: " + wait);
        }
        return with(copy -> copy.standby = wait);
    }

    /** {@return for how long an owner may be silent before it counts as dead, on a storage without locks or with an archive there} */
    public Duration lease() {
        return values.lease;
    }

    /**
     * Sets the lease, which the owner stores in the log. It reads the manifest three times a lease, also when idle. No record depends on this
     * time: it decides only when another tries to take over.
     *
     * @param lease from 100 milliseconds to a day. With {@link ChronoUnit#FOREVER}'s duration an idle owner makes no request, and counts as running until it has closed
     * @return a copy with that {@link #lease()}
     */
    public Options withLease(Duration lease) {
        if (millis(lease) != Long.MAX_VALUE && (millis(lease) < 100 || lease.compareTo(Duration.ofDays(1)) > 0)) {
            throw new IllegalArgumentException(
                    "the lease must be from 100ms to 1d, or none, not " + TypedValues.ofTime(lease));
        }
        return with(copy -> copy.lease = lease);
    }

    Contention contention() {
        return new Contention(values.takeOver, TimeUnit.NANOSECONDS.convert(standby()));
    }

    /** {@return the name that an owner stores in the log; if it is empty, the last owner's stays} */
    public String ownerName() {
        return values.ownerName;
    }

    /**
     * {@return a copy with that {@link #ownerName()}}
     *
     * @param name of up to 255 bytes in UTF-8
     */
    public Options withOwnerName(String name) {
        within("the length of the owner's name", name.getBytes(UTF_8).length, 0, 255);
        return with(copy -> copy.ownerName = name);
    }

    /** {@return the name that the log must have stored, or else opening it is refused before any write; empty for any} */
    public String expectedOwnerName() {
        return values.expectedOwnerName;
    }

    /**
     * {@return a copy with that {@link #expectedOwnerName()}}
     *
     * @param name with one, no log is created
     */
    public Options withExpectedOwnerName(String name) {
        return with(copy -> copy.expectedOwnerName = requireNonNull(name));
    }

    /** {@return the source of timestamps and ages; neither order nor durability depends on it} */
    public Clock clock() {
        return values.clock;
    }

    /**
     * {@return a copy with that {@link #clock()}}
     *
     * @param clock the new value
     */
    public Options withClock(Clock clock) {
        return with(copy -> copy.clock = requireNonNull(clock));
    }

    /** {@return the properties for the storage; each reads its own, and one that none knows is refused at the open} */
    public Map<String, Object> properties() {
        return values.properties;
    }

    /**
     * {@return a copy with that entry among its {@link #properties()}}
     *
     * @param name the property's name
     * @param value its value
     */
    public Options withProperty(String name, Object value) {
        Map<String, Object> properties = new HashMap<>(values.properties);
        properties.put(name, value);
        return with(copy -> copy.properties = Map.copyOf(properties));
    }

    /** {@return who hears of the progress of long work} */
    public ProgressListener progress() {
        return values.progress;
    }

    /**
     * {@return a copy with that {@link #progress()}}
     *
     * @param listener the new value
     */
    public Options withProgress(ProgressListener listener) {
        return with(copy -> copy.progress = requireNonNull(listener));
    }

    /** Lets a simulation decide when background work runs. */
    Options withWorkers(Supplier<Workers> workers) {
        return with(copy -> copy.workers = workers);
    }

    /** Has an owner demand that kind of log, or none in particular. */
    Options forKind(@Nullable LogKind kind) {
        return with(copy -> copy.kind = kind);
    }

    Options forCommand() {
        return with(copy -> copy.isCommand = true);
    }

    /** Lets a simulation have pages with a few segments. */
    Options withPageUnit(int unit) {
        return with(copy -> copy.pageUnit = unit);
    }

    BulkWindow.Limits bulkLimits() { // Space is freed a segment at a time.
        return new BulkWindow.Limits(
                values.bulkReadBytes,
                values.bulkWriteBytes,
                Math.min(values.bulkSegmentSize, Math.min(sizeCap(), retentionBytes()) / 16));
    }

    int pageUnit() {
        return values.pageUnit;
    }

    Workers workers() {
        return values.workers == null ? new SharedWorkers() : values.workers.get();
    }

    FrameTransforms transforms() {
        return new FrameTransforms(
                codecOf(values.compression), values.keys == null ? null : new RingAsSource(values.keys));
    }

    private static @Nullable CodecId codecOf(@Nullable Compression compression) {
        return compression == null ? null : CodecId.valueOf(compression.name());
    }

    ArchiveSettings archiveSettings(Traits local) {
        Archive archive = values.archive;
        if (archive == null) {
            return new ArchiveSettings(
                    null,
                    null,
                    null,
                    millis(Archive.DEFAULT_DELAY),
                    Long.MAX_VALUE,
                    false,
                    values.isCommand,
                    codecOf(values.compression),
                    segmentSize(),
                    ownerSettings(local));
        }
        return new ArchiveSettings(
                archive.location(),
                archive.history().map(Options::millis).orElse(null),
                archive.localBytes().isPresent() ? archive.localBytes().getAsLong() : null,
                millis(archive.delay()),
                archive.maxLag().map(Options::millis).orElse(Long.MAX_VALUE),
                archive.restore(),
                values.isCommand,
                codecOf(archive.compression().orElse(values.compression)),
                segmentSize(),
                ownerSettings(local));
    }

    private record RingAsSource(KeyRing ring) implements KeySource {
        @Override
        public int currentId() {
            return ring.currentId();
        }

        @Override
        public Optional<SecretKey> key(int id) {
            return ring.key(id);
        }
    }

    private OwnerSettings ownerSettings(Traits storage) {
        long keyMemory = Math.min(compactionMemory(), Runtime.getRuntime().maxMemory() / 4);
        return new OwnerSettings(
                writeSettings(storage),
                createIfMissing() && expectedOwnerName().isEmpty(),
                contention(),
                millis(lease()) == Long.MAX_VALUE ? Ownership.NO_LEASE : millis(lease()),
                keysRequired(),
                ownerName(),
                expectedOwnerName(),
                readAhead(),
                retentionLimits(),
                new Compaction.Settings(backgroundCompaction(), keyMemory, millis(tombstoneAge())),
                values.kind);
    }

    Retention.Limits retentionLimits() {
        return new Retention.Limits(retentionBytes(), millis(retentionAge()), retentionRecords(), cursorLimit());
    }

    private WriteSettings writeSettings(Traits storage) {
        // Space is freed a segment at a time, so a bounded log needs several.
        long share = Math.min(sizeCap() / 8, storage.capacity() / 16);
        // A shared log checks its batches and waits for room by itself.
        boolean shared = values.kind == LogKind.SHARED;
        return new WriteSettings(
                Math.min(segmentSize(), share),
                millis(segmentAge()),
                storage.segmentFlushes(),
                shared ? Integer.MAX_VALUE : (int) batchLimit(),
                (int) bufferSize(),
                Math.max(flushPadding(), storage.alignment()),
                sizeCap(),
                shared ? 0 : TimeUnit.NANOSECONDS.convert(fullWait()),
                !shared,
                clock());
    }

    static long millis(Duration duration) {
        return TimeUnit.MILLISECONDS.convert(duration);
    }

    static long within(String what, long value, long least, long most) {
        if (value < least || value > most) {
            String range = most == Long.MAX_VALUE ? "at least " + least : "from " + least + " to " + most;
            throw new IllegalArgumentException(what + " must be " + range + ", not " + value);
        }
        return value;
    }
}
