package io.forelog;

import io.forelog.fault.Fault;
import io.forelog.offline.DamageSurvey;
import io.forelog.watch.Progress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** What a check of a whole log found. Immutable. */
public final class Verification {
    private static final int MOST_LISTED = 1000;

    private final DamageSurvey survey;
    private final List<LogDamage> damage;

    interface Work {
        DamageSurvey run(Progress progress, Consumer<Fault> listener) throws IOException;
    }

    Verification(ProgressListener listener, Work work) throws IOException {
        List<LogDamage> listed = new ArrayList<>();
        this.survey = work.run(listener::advanced, fault -> {
            LogDamage found = Errors.damageOf(fault);
            if (listed.size() < MOST_LISTED) {
                listed.add(found);
            }
            listener.found(found);
        });
        this.damage = List.copyOf(listed);
    }

    /** {@return whether no damage was found} */
    public boolean isIntact() {
        return survey.damageCount() == 0;
    }

    /** {@return the first 1,000 damaged places; a {@link ProgressListener} hears of all} */
    public List<LogDamage> damage() {
        return damage;
    }

    /** {@return the number of damaged places} */
    public long damageCount() {
        return survey.damageCount();
    }

    /** {@return what else a person should know} */
    public List<String> warnings() {
        return survey.warnings();
    }

    /** {@return the start of the log that was checked} */
    public long firstSequence() {
        return survey.manifest().firstSequence();
    }

    /** {@return the end of the log that was checked} */
    public long nextSequence() {
        return survey.manifest().nextSequence();
    }

    /** {@return how many bytes were checked} */
    public long bytes() {
        return survey.manifest().bytes();
    }

    /** {@return where {@link RepairMode#TRUNCATE} ends the log; nothing if the manifest is lost, as it then cannot} */
    public OptionalLong truncationEnd() {
        return survey.hasManifest() ? OptionalLong.of(survey.intactEnd()) : OptionalLong.empty();
    }

    /** {@return how many sequences {@link RepairMode#SALVAGE} loses: those of the batches that touch damage} */
    public long lostBySalvage() {
        return survey.lostSequences();
    }
}
