package io.forelog.read;

import io.forelog.fault.Damage;
import io.forelog.fault.Fault;
import io.forelog.format.Link;
import io.forelog.format.Manifest;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Decides for a {@link ForwardReader} which records come from the archive, and what follows when it fails. Those below the local start
 * do, and so do damaged ones that it has too. It has no I/O.
 */
final class ArchiveTurn {
    private static final int MOST_ATTEMPTS = 16;

    private int attempts;

    /** Local damage, up to whose end the archive is read instead. */
    private @Nullable Damage bypassed;

    /** The records before this are read from the archive. */
    long border(Manifest manifest) {
        if (bypassed != null && manifest.tier() instanceof Link link) {
            return Math.max(link.localStart(), Math.min(bypassed.nextReadable(), link.archived()));
        }
        return manifest.localStart();
    }

    /** Returns whether a local error is damage to a record that the archive should have. */
    boolean bypasses(IOException error, Manifest manifest, long wanted) {
        bypassed = Fault.of(error).damage();
        return wanted < border(manifest);
    }

    void forgetDamage() {
        bypassed = null;
    }

    void succeeded() {
        attempts = 0;
    }

    /** Returns if the archive may only have followed a trim or a cut of the log that the reader had not seen, so that it should try again. */
    void failed(IOException error, Manifest before, Manifest now, long wanted) throws IOException {
        boolean changed = now.link() == null
                || now.truncations().count() != before.truncations().count();
        if ((changed || error instanceof ArchiveReader.Overtaken) && ++attempts < MOST_ATTEMPTS) {
            return;
        }
        attempts = 0;
        Damage local = bypassed;
        bypassed = null;
        if (local == null || wanted < now.localStart()) {
            throw error;
        }
        throw Fault.damaged(local.from(wanted)).explained(true, "The other copy failed too: " + error.getMessage());
    }
}
