package io.forelog.offline;

import io.forelog.codec.CodecId;
import io.forelog.connection.Packers;
import io.forelog.crypto.KeyException;
import io.forelog.fault.Fault;
import io.forelog.format.BodyPacker;
import io.forelog.format.Manifest;
import io.forelog.format.Ownership;
import io.forelog.format.SavedCursor;
import io.forelog.format.SegmentEntry;
import io.forelog.format.SegmentHeader;
import io.forelog.format.Truncations;
import io.forelog.holds.CopyHold;
import io.forelog.holds.CursorNames;
import io.forelog.holds.Cursors;
import io.forelog.manifest.Freshness;
import io.forelog.manifest.ManifestStore;
import io.forelog.manifest.Snapshot;
import io.forelog.read.ReadAccess;
import io.forelog.rewrite.SegmentWriter;
import io.forelog.storage.SegmentId;
import io.forelog.storage.Storage;
import io.forelog.watch.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Copies a log to an empty place. Until the last step the target's manifest says that it is deleted, so a copy that was
 * cut short is no log at all.
 *
 * <p>It holds the source's records against retention and compaction. If some go all the same, by a trim or since the
 * source takes no hold, it starts again from what is left.
 */
public final class Copying {
    private static final int MOST_ATTEMPTS = 4;

    private final ReadAccess source;
    private final CopyHold hold;
    private final Manifest original;
    private final Storage target;
    private final UUID logId = UUID.randomUUID();
    private final Packers packers;
    private final Map<CodecId, BodyPacker> packerByCodec = new EnumMap<>(CodecId.class);

    private Copying(ReadAccess source, CopyHold hold, Manifest original, Storage target) {
        this.hold = hold;
        this.source = source;
        this.original = original;
        this.target = target;
        this.packers = source.connection().packers();
    }

    public static void copy(ReadAccess source, Storage target, Progress progress) throws IOException {
        ManifestStore store = new ManifestStore(target);
        requireEmpty(store);
        Manifest known = source.state().known().manifest();
        try {
            source.connection().packers().requireRewritable(known, known.segments());
        } catch (KeyException e) {
            throw Fault.of(e);
        }
        try (CopyHold hold = new CopyHold(source)) {
            for (int attempt = 1; ; attempt++) {
                hold.take();
                Snapshot snapshot = source.state().fresh(Freshness.RECORDS);
                if (snapshot.damage() != null) {
                    throw Fault.damaged(snapshot.damage());
                }
                if (attempt == 1) {
                    target.lock();
                }
                try {
                    new Copying(source, hold, snapshot.current(), target).run(store, progress);
                    return;
                } catch (Fault e) {
                    if (e.kind() != Fault.Kind.NO_SUCH_RECORD || attempt == MOST_ATTEMPTS) {
                        throw e;
                    }
                }
            }
        }
    }

    private void run(ManifestStore store, Progress progress) throws IOException {
        Manifest nothing = Deletion.clear(target, store, requireEmpty(store));
        if (nothing == null) {
            throw occupied();
        }
        long epoch = nothing.owner().epoch();
        List<SegmentEntry> segments;
        try {
            segments = copySegments(epoch, progress);
            copyCursors();
        } catch (IOException e) {
            Closeable leftovers = () -> Deletion.removeContent(target, nothing);
            try (leftovers) {
                requireUnchanged(); // What was removed meanwhile reads as damage.
                throw e;
            }
        }
        Ownership owner = nothing.owner().with(Ownership.Status.CLOSED);
        if (!store.swap(new Manifest(
                logId,
                owner,
                original.firstSequence(),
                original.nextSequence(),
                original.commits().cutAt(original.nextSequence()), // They may be newer than the end that we saw.
                Truncations.NONE,
                segments,
                false,
                packer(CodecId.NONE).packing().key()))) {
            throw occupied();
        }
    }

    /** Returns the manifest of a log that was deleted there, or null. */
    private static @Nullable Manifest requireEmpty(ManifestStore store) throws IOException {
        Manifest found;
        try {
            found = store.loadChecked();
        } catch (IOException e) {
            Fault.requireDamage(e);
            throw occupied();
        }
        if (found != null && found.owner().status() != Ownership.Status.DELETED) {
            throw occupied();
        }
        return found;
    }

    private static Fault occupied() {
        return Fault.refusal(Fault.Kind.OTHER, "there is a log here already. Copy to an empty location");
    }

    private List<SegmentEntry> copySegments(long epoch, Progress progress) throws IOException {
        List<SegmentEntry> copies = new ArrayList<>();
        long totalBytes = original.bytes();
        long doneBytes = 0;
        for (SegmentEntry entry : original.segments()) {
            long first = Math.max(entry.firstSequence(), original.firstSequence());
            if (first < entry.nextSequence()) {
                SegmentEntry before = copies.isEmpty() ? null : copies.get(copies.size() - 1);
                SegmentHeader header = new SegmentHeader(
                        logId,
                        new SegmentId(epoch, copies.size()),
                        entry.rewritten(),
                        first,
                        System.currentTimeMillis(),
                        before == null ? null : before.id(),
                        before == null ? 0 : before.end());
                List<SegmentEntry> sources = List.of(entry);
                try (SegmentWriter out =
                        new SegmentWriter(target, header, sources, packer(packers.codecFor(sources)), packers)) {
                    out.copy(source.storage(), original.logId(), entry, record -> record.sequence() >= first);

                    copies.add(out.finish(entry.nextSequence()));
                }
                target.tidy(copies.get(copies.size() - 1).stored());
            }
            hold.advance(entry.nextSequence());
            doneBytes += entry.bytes();
            progress.advanced(doneBytes, totalBytes);
        }
        return List.copyOf(copies);
    }

    private BodyPacker packer(CodecId codec) throws IOException {
        BodyPacker packer = packerByCodec.get(codec);
        if (packer == null) {
            packer = packers.packer(original, codec);
            packerByCodec.put(codec, packer);
        }
        return packer;
    }

    private void copyCursors() throws IOException {
        for (Map.Entry<String, SavedCursor> cursor : new Cursors(source).all().entrySet()) {
            long position = Math.min(cursor.getValue().position(original), original.nextSequence());

            target.swap(CursorNames.valueOf(cursor.getKey()), null, new SavedCursor(logId, position, 0).encode());
        }
    }

    private void requireUnchanged() throws IOException {
        Manifest now = source.state().fresh(Freshness.SHAPE).manifest();
        if (!now.segmentIds().containsAll(original.segmentIds())
                || now.truncations().count() != original.truncations().count()) {
            throw Fault.refusal(
                    Fault.Kind.NO_SUCH_RECORD, "records were removed while they were being copied. Copy again");
        }
    }
}
