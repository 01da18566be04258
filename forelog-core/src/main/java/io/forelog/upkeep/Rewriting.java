package io.forelog.upkeep;

import io.forelog.fault.Fault;
import io.forelog.format.Manifest;
import io.forelog.format.RecordDecoder;
import io.forelog.format.SegmentEntry;
import io.forelog.format.SegmentHeader;
import io.forelog.read.ReadAccess;
import io.forelog.state.OwnerState;
import io.forelog.state.Reaper;
import io.forelog.write.LogWriter;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.time.Clock;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Replaces neighbouring sealed segments by one that has only some of their records. */
final class Rewriting {
    private final ReadAccess access;
    private final OwnerState state;
    private final LogWriter writer;
    private final Reaper reaper;
    private final Clock clock;

    Rewriting(ReadAccess access, OwnerState state, LogWriter writer, Reaper reaper, Clock clock) {
        this.access = access;
        this.state = state;
        this.writer = writer;
        this.reaper = reaper;
        this.clock = clock;
    }

    /**
     * The caller is {@link Removal#alone}. Trimmed records are left out in any case.
     *
     * @param filter chooses the records to keep; null keeps none
     * @param allowed is asked for the very manifest that is swapped
     * @return whether that allowed it
     */
    boolean replace(List<SegmentEntry> group, SegmentWriter.@Nullable Filter filter, Removal.Condition allowed)
            throws IOException {
        Manifest manifest = state.known().manifest();
        int index = manifest.indexOf(group.get(0).nextSequence() - 1);
        List<SegmentEntry> there =
                manifest.segments().subList(index, Math.min(manifest.segments().size(), index + group.size()));
        if (!there.equals(group)) {
            throw Fault.refusal(Fault.Kind.NO_SUCH_RECORD, "the segments were trimmed or truncated meanwhile");
        }
        SegmentEntry merged = filter == null ? null : merge(manifest, group, filter);
        try {
            state.update(current -> allowed.holds(current) ? current.replacing(group, merged) : null);
        } finally {
            // After a failed swap the storage may have either manifest.
            if (merged != null && access.life().failure() == null && !isInTheLog(merged)) {
                reaper.delete(List.of(merged.id()));
            }
        }
        return !isInTheLog(group.get(0));
    }

    /** About what a record takes in a rewritten segment. */
    static long usualBytes(RecordDecoder record) {
        return 6L + record.keyLength() + record.valueLength();
    }

    private boolean isInTheLog(SegmentEntry entry) {
        return state.known().manifest().segments().contains(entry);
    }

    private SegmentEntry merge(Manifest manifest, List<SegmentEntry> group, SegmentWriter.Filter filter)
            throws IOException {
        long first = Math.max(group.get(0).firstSequence(), manifest.firstSequence());
        long bytes = group.stream().mapToLong(SegmentEntry::bytes).sum();
        SegmentHeader header =
                new SegmentHeader(manifest.logId(), writer.newSegmentId(), true, first, clock.millis(), null, 0);
        try (SegmentWriter out = new SegmentWriter(access.storage(), header, bytes)) {
            for (SegmentEntry entry : group) {
                out.copy(
                        access.storage(),
                        manifest.logId(),
                        entry,
                        SegmentHeader.BYTES,
                        entry.end(),
                        record -> record.sequence() >= first && filter.keeps(record));
            }
            SegmentEntry merged = out.finish(group.get(group.size() - 1).nextSequence());
            access.storage().tidy(merged.stored());
            return merged;
        } catch (FileAlreadyExistsException e) {
            throw new IOException("someone else has made a segment " + header.id() + ". Try again", e);
        } catch (IOException | RuntimeException e) {
            reaper.delete(List.of(header.id()));
            throw e;
        }
    }
}
