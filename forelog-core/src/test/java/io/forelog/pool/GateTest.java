package io.forelog.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.Test;

class GateTest {
    private final Deque<Runnable> threads = new ArrayDeque<>();
    private final Deque<Runnable> timer = new ArrayDeque<>();
    private final Gate gate = new Gate(2, threads::add, timer::add);
    private final List<Integer> done = new ArrayList<>();

    private void handIn(int count) {
        for (int i = 0; i < count; i++) {
            int task = i;
            gate.execute(() -> done.add(task));
        }
    }

    @Test
    void tasksPastTheLimitWaitInLineAndStartNoThread() {
        handIn(5);
        assertThat(threads).hasSize(2);
        assertThat(gate.isCrowded()).isTrue();
        threads.remove().run();
        threads.remove().run();
        assertThat(done).containsExactly(0, 2, 3, 4, 1);
        assertThat(gate.isCrowded()).isFalse();
        timer.remove().run();
        assertThat(timer).isEmpty();
    }

    @Test
    void longTaskKeepsItsPlaceForAWhileBesideOthersThatEnd() {
        handIn(1);
        for (int i = 0; i < 2 * Gate.AGES_BESIDE_PROGRESS; i++) {
            gate.execute(() -> {
                if (!timer.isEmpty()) {
                    timer.remove().run();
                }
                done.add(threads.size());
            });
        }
        threads.removeLast().run();
        assertThat(done.indexOf(2)).as("when the line gets another thread").isEqualTo(Gate.AGES_BESIDE_PROGRESS);
    }

    @Test
    void stalledTasksGiveUpTheirPlaces() {
        handIn(5);
        List<Runnable> stalled = List.of(threads.remove(), threads.remove());
        timer.remove().run();
        assertThat(threads).isEmpty();
        timer.remove().run();
        assertThat(threads).hasSize(2);
        stalled.forEach(Runnable::run);
        assertThat(done).as("they take no further task").containsExactly(0, 1);
        threads.forEach(Runnable::run);
        assertThat(done).containsExactly(0, 1, 2, 4, 3);
    }
}
