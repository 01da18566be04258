package io.forelog;

import io.forelog.archive.Examination;
import io.forelog.fault.Fault;
import io.forelog.watch.Progress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** What a check of a whole log found, in its archive too. Immutable. */
public final class Verification {
    private static final int MOST_LISTED = 1000;

    private final Examination found;
    private final List<LogDamage> damage;

    interface Work {
        Examination run(Progress progress, Consumer<Fault> listener) throws IOException;
    }

    Verification(ProgressListener listener, Work work) throws IOException {
        List<LogDamage> listed = new ArrayList<>();
        this.found = work.run(listener::advanced, fault -> {
            LogDamage place = Errors.damageOf(fault);
            if (listed.size() < MOST_LISTED) {
                listed.add(place);
            }
            listener.found(place);
        });
        this.damage = List.copyOf(listed);
    }

    /** {@return whether no damage was found} */
    public boolean isIntact() {
        return found.damageCount() == 0;
    }

    /** {@return the first 1,000 damaged places; a {@link ProgressListener} hears of all} */
    public List<LogDamage> damage() {
        return damage;
    }

    /** {@return the number of damaged places} */
    public long damageCount() {
        return found.damageCount();
    }

    /** {@return what else a person should know} */
    public List<String> warnings() {
        return found.warnings();
    }

    /** {@return the start of the log that was checked} */
    public long firstSequence() {
        return found.local().manifest().firstSequence();
    }

    /** {@return the end of the log that was checked} */
    public long nextSequence() {
        return found.local().manifest().nextSequence();
    }

    /** {@return how many bytes were checked} */
    public long bytes() {
        return found.bytes();
    }

    /** {@return whether there is damage, and {@link Archives#heal} repairs all of it without a loss} */
    public boolean isHealable() {
        return !isIntact() && found.isHealable();
    }

    /** {@return where {@link RepairMode#TRUNCATE} ends the log; nothing if it cannot help, as when the manifest is lost} */
    public OptionalLong truncationEnd() {
        return found.canTruncate() ? OptionalLong.of(found.local().intactEnd()) : OptionalLong.empty();
    }

    /** {@return how many sequences {@link RepairMode#SALVAGE} loses: those of the batches that touch damage, unless the other tier has them} */
    public long lostBySalvage() {
        return found.lostSequences();
    }
}
