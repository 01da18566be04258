package io.forelog.holds;

import io.forelog.fault.Fault;
import io.forelog.format.Manifest;
import io.forelog.format.SavedCursor;
import io.forelog.manifest.Freshness;
import io.forelog.manifest.Snapshot;
import io.forelog.manifest.SnapshotSource;
import io.forelog.read.ReadAccess;
import io.forelog.storage.Storage;
import io.forelog.storage.StorageException;
import io.forelog.storage.Versioned;
import io.forelog.storage.support.Attempts;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The saved positions of readers. Each is a small value of its own, so that saving one leaves the manifest alone. */
public final class Cursors {

    private final Storage storage;
    private final SnapshotSource state;

    public Cursors(ReadAccess access) {
        this.storage = access.storage();
        this.state = access.state();
    }

    public SortedMap<String, SavedCursor> all() throws IOException {
        return among(storage.names());
    }

    /** The cursors among the values with those names. */
    public SortedMap<String, SavedCursor> among(List<String> values) throws IOException {
        SortedMap<String, SavedCursor> cursors = new TreeMap<>();
        for (String value : values) {
            visit(value, (name, stored, cursor) -> cursors.put(name, cursor));
        }
        return cursors;
    }

    public @Nullable SavedCursor load(String name) throws IOException {
        return decode(storage.load(CursorNames.valueOf(name), null), name);
    }

    private @Nullable SavedCursor decode(@Nullable Versioned stored, String name) throws IOException {
        SavedCursor cursor = stored == null ? null : SavedCursor.decode(stored.bytes(), name);
        return cursor != null && cursor.logId().equals(state.known().manifest().logId()) ? cursor : null;
    }

    /** A new one lies at the start of the log, which retention may move until the cursor is saved. */
    public void createIfAbsent(String name) throws IOException {
        if (load(name) != null) {
            return;
        }
        for (Attempts attempts = new Attempts("create the cursor " + name); ; attempts.lost()) {
            try {
                save(name, state.fresh(Freshness.SHAPE).firstSequence());
                return;
            } catch (Fault e) {
                if (e.kind() != Fault.Kind.NO_SUCH_RECORD) {
                    throw e;
                }
            }
        }
    }

    /** Saves a position in the log as it is now. */
    public void save(String name, long sequence) throws IOException {
        Snapshot now = state.fresh(Freshness.RECORDS);
        if (sequence > now.nextSequence()) {
            throw Fault.outOfRange("put a cursor at", sequence, now.firstSequence(), now.nextSequence());
        }
        save(
                name,
                new SavedCursor(
                        now.manifest().logId(),
                        sequence,
                        now.manifest().truncations().count()));
    }

    /** Saves a reader's position. One that is still waiting past the end has skipped nothing yet, and counts as at the end. */
    public void save(String name, SavedCursor position) throws IOException {
        String value = CursorNames.valueOf(name);
        Manifest manifest = state.fresh(Freshness.SHAPE).manifest();
        requireReachable(position, manifest);
        SavedCursor cursor = new SavedCursor(position.logId(), withinEnd(position.sequence()), position.truncations());
        Versioned before;
        for (Attempts attempts = new Attempts("save the cursor " + name); ; attempts.lost()) {
            before = storage.load(value, null);
            if (before == null) {
                requireRoom(storage, value.length() + cursor.encode().length);
            }
            if (storage.swap(value, before, cursor.encode()) != null) {
                break;
            }
        }
        Manifest after;
        SavedCursor earlier;
        try {
            earlier = decode(before, name);
            if (earlier == null
                    || cursor.sequence() < earlier.position(state.known().manifest())) {
                state.announceHold();
            }
            after = state.fresh(Freshness.SHAPE).manifest();
            if (earlier != null) {
                requireReachable(position, after);
            }
        } catch (IOException e) {
            throw Fault.afterChange(e, "The cursor was saved before that was known");
        }
        try {
            requireReachable(position, after);
        } catch (Fault overtaken) {
            delete(name); // It is new, and would hold retention back for nothing.
            throw overtaken;
        }
    }

    /** Gives cursors to a log that is being made, and has no manifest yet. */
    public static void create(Storage storage, UUID logId, long truncations, Map<String, Long> positions)
            throws IOException {
        for (String value : storage.names()) {
            if (CursorNames.cursorIn(value) != null) {
                storage.remove(value); // It is left from an attempt that was cut short.
            }
        }
        for (Map.Entry<String, Long> cursor : positions.entrySet()) {
            SavedCursor saved = new SavedCursor(logId, cursor.getValue(), truncations);
            if (storage.swap(CursorNames.valueOf(cursor.getKey()), null, saved.encode()) == null) {
                throw new IOException("someone else is writing to this location");
            }
        }
    }

    /** Refuses a further cursor or checkpoint for which the storage has no room. */
    public static void requireRoom(Storage storage, int bytes) throws IOException {
        try {
            storage.requireRoomForValues(bytes);
        } catch (StorageException e) {
            throw Fault.of(e).explained(true, "Nothing was changed");
        }
    }

    /** Where a reader goes on: at the cursor, or at the end of a log that was restored from before it. */
    public long resumeAt(String name, SavedCursor cursor, Manifest manifest) throws IOException {
        long position = cursor.position(manifest);
        if (position < manifest.firstSequence()) {
            throw Fault.missed(
                    manifest.firstSequence() - position,
                    "the cursor " + name + " has missed " + (manifest.firstSequence() - position)
                            + " records: sequence " + position + " was trimmed, and the log starts at "
                            + manifest.firstSequence() + ". Set the cursor there to go on");
        }
        return withinEnd(position);
    }

    private long withinEnd(long sequence) throws IOException {
        return sequence <= state.known().nextSequence()
                ? sequence
                : Math.min(
                        sequence,
                        state.fresh(Freshness.RECORDS).requireKnownEnd().nextSequence());
    }

    /**
     * The cursors that know a later state of the log than this manifest, as when it was restored from a backup that is
     * older than they are.
     */
    public SortedMap<String, SavedCursor> aheadOf(Manifest manifest) throws IOException {
        SortedMap<String, SavedCursor> ahead = new TreeMap<>();
        forEachReadable((name, stored, cursor) -> {
            if (cursor.position(manifest) > manifest.nextSequence()
                    || cursor.truncations() > manifest.truncations().count()) {
                ahead.put(name, cursor);
            }
        });
        return ahead;
    }

    /** Before a cut that makes the manifest forget an old one: saves anew the cursors whose position depends on that. */
    public void beforeCut(Manifest manifest, long sequence) throws IOException {
        if (!manifest.truncations().isBlurredBy(sequence)) {
            return;
        }
        Manifest blurred = manifest.with(manifest.truncations().add(sequence));
        forEachReadable((name, stored, cursor) -> {
            long position = cursor.position(manifest);
            if (cursor.position(blurred) < Math.min(position, sequence)) {
                // If this swap fails, the cursor's reader has just saved a fresh position.
                storage.swap(
                        CursorNames.valueOf(name),
                        stored,
                        new SavedCursor(
                                        cursor.logId(),
                                        position,
                                        manifest.truncations().count())
                                .encode());
            }
        });
    }

    private interface Visitor {
        void visit(String name, @Nullable Versioned stored, SavedCursor cursor) throws IOException;
    }

    /** Passes over a value that is no cursor of this log. */
    private void visit(String value, Visitor visitor) throws IOException {
        String name = CursorNames.cursorIn(value);
        if (name != null) {
            Versioned stored = storage.load(value, null);
            SavedCursor cursor = decode(stored, name);
            if (cursor != null) {
                visitor.visit(name, stored, cursor);
            }
        }
    }

    private void forEachReadable(Visitor visitor) throws IOException {
        for (String value : storage.names()) {
            try {
                visit(value, visitor);
            } catch (IOException e) {
                Fault.requireDamage(e); // Its reader is told.
            }
        }
    }

    private static void requireReachable(SavedCursor cursor, Manifest manifest) throws Fault {
        if (cursor.position(manifest) < cursor.sequence()) {
            throw Fault.truncated(cursor.position(manifest), cursor.sequence());
        }
        if (cursor.sequence() < manifest.firstSequence()) {
            throw Fault.trimmed(cursor.sequence(), manifest.firstSequence());
        }
    }

    /** Returns false if there was no such cursor. A damaged one is deleted too. */
    public boolean delete(String name) throws IOException {
        String value = CursorNames.valueOf(name);
        state.fresh(Freshness.SHAPE);
        boolean existed = true;
        try {
            // Emptied first: others may see a removal before it is durable, and a crash must bring no cursor back.
            for (Attempts attempts = new Attempts("delete the cursor " + name); ; attempts.lost()) {
                Versioned before = storage.load(value, null);
                if (before == null) {
                    return false;
                }
                if (storage.swap(value, before, new byte[0]) != null) {
                    existed = before.bytes().length > 0;
                    break;
                }
            }
        } catch (IOException e) {
            Fault.requireDamage(e);
        }
        storage.remove(value);
        return existed;
    }
}
