package io.forelog;

import io.forelog.catalog.ArchiveState;
import io.forelog.catalog.Catalog;
import io.forelog.catalog.Hold;
import io.forelog.catalog.Link;
import io.forelog.catalog.LogKind;
import io.forelog.catalog.Ownership;
import io.forelog.catalog.SavedCursor;
import io.forelog.catalog.Snapshot;
import io.forelog.catalog.Timeline;
import io.forelog.runtime.Fault;
import io.forelog.storage.Storage;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A log at one moment. Immutable. */
public final class LogStats {
    private final String storage;
    private final Map<String, Long> requests;
    private final Catalog catalog;
    private final @Nullable LogDamage damage;
    private final List<CursorStats> cursors;
    private final Map<String, Long> holds = new LinkedHashMap<>();
    private final Map<String, String> failures;
    private final LogState state;
    private final @Nullable WriteStats writes;
    private final @Nullable ArchiveStats archive;
    private final Times times;
    private final long capacity;

    /** The timestamps of some records, by their sequences, and when all were taken. */
    record Times(Map<Long, Long> bySequence, Timeline timeline) {
        Optional<Instant> at(long sequence) {
            return Optional.ofNullable(bySequence.get(sequence)).map(Instant::ofEpochMilli);
        }
    }

    static Set<Long> sequencesToDate(Snapshot log, Map<String, SavedCursor> cursors) {
        Set<Long> sequences = new HashSet<>(List.of(log.firstSequence(), log.nextSequence() - 1));
        cursors.values()
                .forEach(cursor -> sequences.add(Math.max(log.firstSequence(), cursor.position(log.catalog()))));
        return sequences;
    }

    LogStats(
            Storage storage,
            Snapshot snapshot,
            Map<String, SavedCursor> saved,
            @Nullable Fault valueDamage,
            List<Hold> holds,
            Map<String, String> failures,
            LogState state,
            @Nullable WriteStats writes,
            @Nullable ArchiveStats archive,
            Times times,
            long capacity) {
        this.times = times;
        this.capacity = capacity;
        this.archive = archive;
        holds.forEach(hold -> this.holds.put(hold.holder(), hold.sequence()));
        this.failures = failures;
        this.state = state;
        this.writes = writes;
        this.storage = storage.description();
        this.requests = Collections.unmodifiableMap(new TreeMap<>(storage.requests()));
        this.catalog = snapshot.current();
        Fault first = snapshot.damage() == null ? valueDamage : Fault.damaged(snapshot.damage());
        this.damage = first == null ? null : Errors.damageOf(first);
        this.cursors = saved.entrySet().stream()
                .map(cursor -> CursorStats.of(cursor.getKey(), cursor.getValue(), catalog, times))
                .toList();
    }

    /** {@return the state of the owner or view that was asked} */
    public LogState state() {
        return state;
    }

    /** {@return the owner's rates, flush sizes, sync latency and buffered bytes; nothing for a view} */
    public Optional<WriteStats> writes() {
        return Optional.ofNullable(writes);
    }

    /** {@return how the log's archive stands, or nothing if it has none} */
    public Optional<ArchiveStats> archive() {
        return Optional.ofNullable(archive);
    }

    /** {@return if this is the archive of a log, the start of that log. The records before it are history} */
    public OptionalLong archivedLogStart() {
        ArchiveState state = catalog.archiveState();
        return state == null ? OptionalLong.empty() : OptionalLong.of(state.logFirst());
    }

    /** {@return whether this is an archive, and is {@linkplain ArchiveStats#incomplete() incomplete}} */
    public boolean incompleteArchive() {
        return catalog.tier() instanceof ArchiveState state && state.skips().incomplete();
    }

    /** {@return whether a purge is not finished, as while it waits for the archive's history} */
    public boolean purgePending() {
        return !catalog.removals().purges().isEmpty();
    }

    /** {@return whether this is a shared log, whose records are the changes of its streams} */
    public boolean shared() {
        return catalog.kind() == LogKind.SHARED;
    }

    /** {@return the start of the log} */
    public long firstSequence() {
        return catalog.firstSequence();
    }

    /** {@return the durable end of the log; with {@link #damage()}, as far as it is known} */
    public long nextSequence() {
        return catalog.nextSequence();
    }

    /** {@return the timestamp of the first record; nothing if there is none, or it is offloaded or cannot be read, and from {@link LogView#undatedStats}} */
    public Optional<Instant> firstTimestamp() {
        return times.at(firstSequence());
    }

    /** {@return the timestamp of the last record, on the same terms. Without its key or codec, that of a record shortly before it} */
    public Optional<Instant> lastTimestamp() {
        return times.at(nextSequence() - 1);
    }

    /** {@return the most that {@link #bytes()} can be, by the size of a ring or this owner's cap; otherwise nothing} */
    public OptionalLong capacity() {
        return capacity == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(capacity);
    }

    /** {@return the size of all local segments, without space that is set aside for more} */
    public long bytes() {
        return catalog.bytes();
    }

    /** {@return what {@link #bytes()} would be if no record were compressed or encrypted} */
    public long plainBytes() {
        return segments().stream().mapToLong(SegmentStats::plainBytes).sum();
    }

    /** {@return the codecs that the segments were written with, {@code NONE} included} */
    public Set<Compression> compressions() {
        Set<Compression> codecs = EnumSet.noneOf(Compression.class);
        segments().forEach(segment -> codecs.add(segment.compression()));
        return codecs;
    }

    /** {@return the ids of the keys that it takes to read all records, those in the archive too; any other key can be retired} */
    public NavigableSet<Integer> keyIds() {
        NavigableSet<Integer> ids = new TreeSet<>();
        segments().forEach(segment -> segment.keyId().ifPresent(ids::add));
        if (catalog.tier() instanceof Link link) {
            link.shipped().keys().forEach(key -> ids.add(key.id()));
        }
        return ids;
    }

    /** {@return whether appending takes keys; older segments may be in the clear all the same} */
    public boolean encrypted() {
        return catalog.lastKey() != null;
    }

    /** {@return the segments, in order; with an archive, the local ones} */
    public List<SegmentStats> segments() {
        return catalog.segments().loadedEntries().stream()
                .map(entry -> new SegmentStats(entry, catalog))
                .toList();
    }

    /** {@return a few words for people on the storage, which for a ring say whether it has direct I/O} */
    public String storage() {
        return storage;
    }

    /**
     * Counts the requests that this owner or view has made to object stores since it was opened, those to its archive,
     * repeated ones and those for this call included.
     *
     * @return the counts for {@code DELETE}, {@code GET}, {@code LIST} and {@code PUT}; empty without an object store
     */
    public Map<String, Long> requests() {
        return requests;
    }

    /** {@return the last name that an owner gave, or empty} */
    public String ownerName() {
        return catalog.owner().name();
    }

    /** {@return the number that rises with each owner} */
    public long epoch() {
        return catalog.owner().epoch();
    }

    /** {@return whether the last owner has closed the log; false while it is open, and after a crash} */
    public boolean closedCleanly() {
        return catalog.owner().status() == Ownership.Status.CLOSED;
    }

    /** {@return the cursors, by name; none if one of them is damaged} */
    public List<CursorStats> cursors() {
        return cursors;
    }

    /**
     * Lists what keeps records from retention and compaction.
     *
     * @return for each holder, such as {@code cursor billing}, the first sequence that it keeps; the lowest comes first
     */
    public Map<String, Long> holds() {
        return Collections.unmodifiableMap(holds);
    }

    /** {@return as {@link Forelog#backgroundFailures()}; for a view, what the last owner was able to note in the log} */
    public Map<String, String> backgroundFailures() {
        return failures;
    }

    /** {@return the sequence below which compaction forbids a truncation; 0 if there has been none} */
    public long compactionHorizon() {
        return catalog.commits().horizon();
    }

    /** {@return a number that rises, by one or more, with each truncation, rollback or reset that removes records from the end, and with each copy or restore} */
    public long truncations() {
        return catalog.truncations().count();
    }

    /**
     * Tells a reader who keeps its position elsewhere whether the records before that are still the ones it read.
     *
     * @param truncations what {@link #truncations()} was then
     * @return the lowest sequence that has been cut from since, or nothing; after more than 64 cuts it may be too low. It is 0 for a
     *     number that this log has not reached, which is that of another life of it
     */
    public OptionalLong lowestCutSince(long truncations) {
        long cut = truncations > truncations() ? 0 : catalog.truncations().lowestCutSince(truncations);
        return cut == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(cut);
    }

    /** {@return the first damage in a cursor, a page of the manifest or the end of the active segment; {@link Forelog#verify} reads all the rest} */
    public Optional<LogDamage> damage() {
        return Optional.ofNullable(damage);
    }
}
