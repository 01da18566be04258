package io.forelog.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class GatheringTest {
    private final Gathering gathering = new Gathering();

    /** Runs a flush from time 0 to 1000 for that many callers, during which some more arrive. */
    private void flush(int callers, int meanwhile) {
        arrive(callers);
        int started = gathering.started();
        arrive(meanwhile);
        gathering.ended(started, 0, 1000);
    }

    private void arrive(int callers) {
        for (int i = 0; i < callers; i++) {
            gathering.arrived();
        }
    }

    @Test
    void loneCallerNeverWaits() {
        flush(1, 0);
        assertThat(gathering.isOn(1000)).isFalse();
    }

    @Test
    void nextFlushWaitsUntilThoseAnsweredAreBackOrItsTimeIsUp() {
        flush(3, 2);
        arrive(2);
        assertThat(gathering.isOn(1100)).isTrue();
        assertThat(gathering.isOn(1750)).isFalse();
        arrive(1);
        assertThat(gathering.isOn(1100)).isFalse();
        assertThat(gathering.started()).isEqualTo(5);
    }

    @Test
    void callersWhoDoNotComeBackAreWaitedForLessAndLessOften() {
        List<Integer> waits = new ArrayList<>();
        arrive(1);
        for (int flush = 1; flush <= 40; flush++) {
            flush(0, 1);
            if (gathering.isOn(1000)) {
                waits.add(flush);
            }
        }
        assertThat(waits).containsExactly(1, 3, 7, 15, 31);
    }
}
