package io.forelog.runtime;

import io.forelog.format.Note;
import io.forelog.storage.support.ValueNames;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The last error of each background job that is failing. The owner keeps a copy in a note, if it can, so that other
 * processes see it too. Thread-safe.
 */
public final class BackgroundFailures {
    public static final String RETENTION = "retention";
    public static final String COMPACTION = "compaction";
    public static final String JOINING = "joining";
    public static final String PAGING = "paging";
    public static final String LEASE = "lease";
    public static final String FREEING = "freeing";
    public static final String RECLAIMING = "reclaiming";
    public static final String SHIPPING = "shipping";
    public static final String OFFLOADING = "offloading";
    public static final String SKIPPING = "skipping";
    public static final String DOWNLOADING = "downloading";
    public static final String CLEANING = "cleaning";

    public static final String PURGING = "purging";

    private static final Set<String> NAMING_STREAMS =
            Set.of(RETENTION, RECLAIMING, PURGING, CLEANING, "archive " + CLEANING);
    private static final String HIDDEN = "the cause may name a stream, so it is only in the owner's warning";
    private static final int LONGEST_MESSAGE = 600;

    private final String location;
    private final Map<String, String> failing = new ConcurrentSkipListMap<>();

    // Guarded by `saving`.
    private final ReentrantLock saving = new ReentrantLock();
    private @Nullable Notes notes;
    private Set<String> withoutCause = Set.of();
    /** What the note says, or null if that is not known. */
    private @Nullable Map<String, String> saved;

    public BackgroundFailures(String location) {
        this.location = location;
    }

    /** Starts to keep the note. An earlier owner's goes when the first job has ended. A note is not encrypted, so the names of streams may have to be hidden. */
    public void keepIn(Notes own, boolean newLog, boolean hidesStreams) {
        saving.lock();
        try {
            withoutCause = hidesStreams ? NAMING_STREAMS : Set.of();
            notes = own;
            saved = newLog ? Map.of() : null;
        } finally {
            saving.unlock();
        }
    }

    /** Takes note of how a run of the job has ended. It does I/O, so the caller holds no lock. */
    public void ended(String job, @Nullable Throwable error) {
        if (error == null) {
            failing.remove(job);
        } else {
            String whole = String.valueOf(Fault.of(error).getMessage());
            String message = whole.substring(0, Math.min(whole.length(), LONGEST_MESSAGE));
            if (failing.put(job, message) == null) {
                String sequel = Fault.of(error).kind() == Fault.Kind.FENCED ? "" : ", and will be tried again";
                String text = location + ": " + job + " failed" + sequel + ": " + whole;
                System.getLogger("io.forelog").log(System.Logger.Level.WARNING, text, error);
            }
        }
        save();
    }

    private void save() {
        saving.lock();
        try {
            Map<String, String> now = now();
            if (notes == null || now.equals(saved)) {
                return;
            }
            saved = null;
            if (!now.isEmpty()) {
                List<String> texts = new ArrayList<>();
                now.forEach(
                        (job, message) -> texts.addAll(List.of(job, withoutCause.contains(job) ? HIDDEN : message)));
                notes.put(ValueNames.FAILURES, List.of(), texts);
            } else if (notes.load(ValueNames.FAILURES, 0) != null) {
                notes.storage().remove(ValueNames.FAILURES);
            }
            saved = now;
        } catch (IOException | RuntimeException e) {
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "could not note the failures", e);
        } finally {
            saving.unlock();
        }
    }

    /** Returns when the note is left alone for good. */
    public void close() {
        saving.lock();
        try {
            notes = null;
        } finally {
            saving.unlock();
        }
    }

    /** By job. No I/O. */
    public Map<String, String> now() {
        return Collections.unmodifiableMap(new TreeMap<>(failing));
    }

    /** What the last owner has noted. */
    public static Map<String, String> load(Notes notes) throws IOException {
        Note note = notes.load(ValueNames.FAILURES, 0);
        Map<String, String> failures = new TreeMap<>();
        for (int i = 0; note != null && i + 1 < note.texts().size(); i += 2) {
            failures.put(note.texts().get(i), note.texts().get(i + 1));
        }
        return Collections.unmodifiableMap(failures);
    }
}
