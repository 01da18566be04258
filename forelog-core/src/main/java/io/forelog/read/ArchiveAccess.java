package io.forelog.read;

import static java.util.Objects.requireNonNull;

import io.forelog.connection.Connection;
import io.forelog.connection.LifeCycle;
import io.forelog.fault.Fault;
import io.forelog.format.ArchiveState;
import io.forelog.format.Link;
import io.forelog.format.Manifest;
import io.forelog.format.SegmentEntry;
import io.forelog.manifest.Freshness;
import io.forelog.manifest.Snapshot;
import io.forelog.storage.support.Attempts;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A view of a log's archive, which is opened when it is first needed and closed with the log. Thread-safe.
 *
 * <p>A record in the archive is the log's only if the log has shipped it, and no one has cut the archive below it since. Each
 * cut of the log's own lowers the archived sequence. Any cut that the log does not know the archive to have followed may be that of
 * another machine, which has restored the log and put other records at those sequences.
 */
public final class ArchiveAccess {
    /** The archive at one moment, whose records are the log's from its start up to {@code end}. */
    public record Shown(ReadAccess access, Snapshot snapshot, long end) {
        public boolean holds(long sequence) {
            return sequence >= snapshot.firstSequence() && sequence < end;
        }
    }

    private record Open(String location, long id, ReadAccess access) {}

    private final Connection local;
    private final long readAheadBytes;
    private final AtomicReference<@Nullable Open> open = new AtomicReference<>();
    private final AtomicBoolean closesWithLog = new AtomicBoolean();

    ArchiveAccess(Connection local, long readAheadBytes) {
        this.local = local;
        this.readAheadBytes = readAheadBytes;
    }

    /** Returns a state of the archive that has that record of the log. It needs no I/O if the last one did. */
    public Shown holding(Manifest log, long sequence) throws IOException {
        Link link = requireNonNull(log.link());
        Shown shown;
        try {
            shown = look(log, sequence, false);
        } catch (IOException e) {
            throw Fault.of(e).kind() == Fault.Kind.NO_SUCH_LOG
                    ? lacking(link, sequence, "is gone")
                    : Fault.inArchive(link.location(), e);
        }
        if (!shown.holds(sequence)) {
            throw lacking(link, sequence, reason(log, shown.snapshot().manifest(), sequence));
        }
        return shown;
    }

    /** Returns the archive as it is now, if it has that record of the log. Trouble in reaching it is thrown. */
    public @Nullable Shown find(Manifest log, long sequence) throws IOException {
        try {
            Shown shown = look(log, sequence, true);
            return shown.holds(sequence) ? shown : null;
        } catch (IOException e) {
            if (Fault.of(e).kind() == Fault.Kind.NO_SUCH_LOG || Fault.of(e).kind() == Fault.Kind.DAMAGED) {
                return null;
            }
            throw Fault.inArchive(requireNonNull(log.link()).location(), e);
        }
    }

    private Shown look(Manifest log, long sequence, boolean afresh) throws IOException {
        Open view = view(requireNonNull(log.link()));
        try {
            Shown shown = shown(log, view.access, view.access.state().known());
            if (afresh || !shown.holds(sequence)) {
                shown = shown(log, view.access, view.access.state().fresh(Freshness.SHAPE));
            }
            // Only a view that has read the active segment has an index of it.
            SegmentEntry active =
                    shown.snapshot.tail() == null ? shown.snapshot.manifest().active() : null;
            return shown.holds(sequence) && (active == null || sequence < active.firstSequence())
                    ? shown
                    : shown(log, view.access, view.access.state().fresh(Freshness.RECORDS));
        } catch (IOException e) {
            drop(view);
            throw e;
        }
    }

    private static Shown shown(Manifest log, ReadAccess access, Snapshot archive) {
        Link link = requireNonNull(log.link());
        long followed = link.shipped().cuts();
        Manifest manifest = archive.manifest();
        if (!isArchiveOf(log, manifest)
                || link.awaitsReset()
                || manifest.truncations().count() < followed) {
            return new Shown(access, archive, 0);
        }
        long end = Math.min(link.archived(), manifest.truncations().lowestCutSince(followed));
        return new Shown(access, archive, Math.min(end, archive.nextSequence()));
    }

    /** Whether the second is the archive that the first was linked to. */
    public static boolean isArchiveOf(Manifest log, Manifest archive) {
        ArchiveState state = archive.archiveState();
        Link link = log.link();
        return state != null
                && link != null
                && archive.logId().equals(log.logId())
                && state.terms().id() == link.terms().id();
    }

    private static String reason(Manifest log, Manifest archive, long sequence) {
        if (!isArchiveOf(log, archive)) {
            return "has been replaced by another log";
        }
        long followed = requireNonNull(log.link()).shipped().cuts();
        return sequence < archive.firstSequence() || archive.truncations().lowestCutSince(followed) <= sequence
                ? "has dropped it for another copy of the log"
                : "has gone back to an older state";
    }

    private static Fault lacking(Link link, long sequence, String reason) {
        return Fault.refusal(
                Fault.Kind.OTHER,
                "sequence " + sequence + " was offloaded to the archive " + link.location() + ", which " + reason
                        + ". The records from " + link.localStart()
                        + " on are local. Bring the archive back, or give up"
                        + " the others with `forelog archive --detach --force`");
    }

    private Open view(Link link) throws IOException {
        if (closesWithLog.compareAndSet(false, true)) {
            local.life().onChange(this::dropIfClosed);
        }
        for (Attempts attempts = new Attempts("open the archive"); ; attempts.lost()) {
            Open view = open.get();
            if (view != null
                    && view.location.equals(link.location())
                    && view.id == link.terms().id()) {
                return view;
            }
            // No lock is held while connecting, so that closing the log never waits for the archive.
            Open made = connect(link);
            close(open.compareAndSet(view, made) ? view : made);
            dropIfClosed();
            local.life().requireReadable();
        }
    }

    private Open connect(Link link) throws IOException {
        Connection connection;
        try {
            connection = local.archives().connect(link.location());
        } catch (IllegalArgumentException e) {
            throw Fault.of(e);
        }
        ReadAccess access = connection.handTo(own -> new ReadAccess(own, new ViewState(own), readAheadBytes));
        return new Open(link.location(), link.terms().id(), access);
    }

    private void dropIfClosed() {
        if (local.life().state() == LifeCycle.State.CLOSED) {
            close(open.getAndSet(null));
        }
    }

    /** Has the view opened anew. One that has seen its log replaced or gone back would go on failing. */
    void drop(ReadAccess failed) {
        Open view = open.get();
        if (view != null && view.access.equals(failed)) {
            drop(view);
        }
    }

    private void drop(Open view) {
        if (open.compareAndSet(view, null)) {
            close(view);
        }
    }

    private static void close(@Nullable Open view) {
        try {
            if (view != null) {
                view.access.connection().close();
            }
        } catch (IOException e) {
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "could not close the view of an archive", e);
        }
    }
}
