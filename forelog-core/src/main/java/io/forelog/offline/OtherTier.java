package io.forelog.offline;

import io.forelog.fault.Fault;
import io.forelog.format.Link;
import io.forelog.format.Manifest;
import io.forelog.read.ArchiveAccess;
import io.forelog.read.ReadAccess;
import io.forelog.read.Stretch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a damaged tier of a log can get its records from. */
public interface OtherTier {
    String WAYS_OUT = "Try again when the archive can be reached, or unlink it with `forelog archive --detach --force`";

    /** The longest stretch from that sequence on whose records are known to be the same in both tiers, as it is now; or null. */
    @Nullable
    Stretch at(long sequence) throws IOException;

    /** For a log, which may or may not have an archive. */
    static OtherTier archiveOf(ReadAccess log) {
        return sequence -> {
            Manifest manifest = log.state().known().manifest();
            if (!(manifest.tier() instanceof Link link) || sequence >= link.archived()) {
                return null;
            }
            ArchiveAccess.Shown archive;
            try {
                archive = log.archive().find(manifest, sequence);
            } catch (IOException e) {
                throw Fault.of(e).explained(true, "The local log is damaged at sequence " + sequence + ". " + WAYS_OUT);
            }
            return archive == null ? null : Stretch.in(archive.access(), archive.snapshot(), sequence, archive.end());
        };
    }

    /**
     * Returns intact stretches for the whole of a range, or null.
     *
     * @param withoutGaps whether the damaged segment had a record for each sequence
     */
    default @Nullable List<Stretch> holding(long from, long to, boolean withoutGaps) throws IOException {
        List<Stretch> stretches = new ArrayList<>();
        for (long next = from; next < to; ) {
            Stretch stretch = at(next);
            if (stretch == null || !stretch.endingBy(to).isIntact(withoutGaps)) {
                return null;
            }
            stretches.add(stretch.endingBy(to));
            next = stretch.to();
        }
        return stretches;
    }
}
