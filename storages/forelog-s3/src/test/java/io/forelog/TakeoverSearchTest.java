package io.forelog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A seed replays its schedule. {@code -Dforelog.schedules} says how many to run, and {@code -Dforelog.seed} from where. */
class TakeoverSearchTest {
    private static final long FIRST = Long.getLong("forelog.seed", 0);
    private static final long SCHEDULES =
            Long.getLong("forelog.schedules", Boolean.getBoolean("forelog.full") ? 3000 : 300);

    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        threads.shutdown();
    }

    @Test
    void noScheduleLosesOrChangesARecordThatWasAcknowledgedOrRead() {
        long fenced = 0;
        long overlaps = 0;
        for (long seed = FIRST; seed < FIRST + SCHEDULES; seed++) {
            Takeovers run = new Takeovers(seed, false);
            Throwable violation = run.run(threads);
            if (violation != null) {
                throw new AssertionError("seed " + seed, violation);
            }
            fenced += run.fenced;
            overlaps += run.overlaps;
        }
        System.out.println("search: " + SCHEDULES + " schedules, " + fenced + " owners fenced, " + overlaps
                + " flushes overtaken");
        assertThat(Math.min(fenced, overlaps)).isGreaterThanOrEqualTo(SCHEDULES / 4);
    }

    @Test
    void searchFindsTheLossWhenFencesAreDeleted() {
        Throwable violation = LongStream.range(0, 3000)
                .mapToObj(seed -> new Takeovers(seed, true).run(threads))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        assertThat(violation)
                .isInstanceOf(AssertionError.class)
                .message()
                .containsAnyOf("the record at", "the end of the log");
    }
}
