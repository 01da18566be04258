package io.forelog.cli.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.Forelog;
import io.forelog.NoSuchRecordException;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MovingStartTest {
    @TempDir
    Path directory;

    /** Saves a cursor at the start, of which the first attempts are overtaken by a trim. */
    private long saveAtTheStart(int overtaken, boolean mayRepeat) throws IOException {
        try (Forelog log = Forelog.open(directory)) {
            for (int i = 0; i < 200; i++) {
                log.write(new byte[1]);
            }
            log.sync();
            MovingStart.follow(
                    () -> {
                        long start = log.firstSequence();
                        log.trimBefore(Math.min(overtaken, start + 1));
                        log.saveCursor("c", start);
                    },
                    () -> mayRepeat);
            return log.cursors().get("c");
        }
    }

    @Test
    void taskFollowsTheStart() throws IOException {
        assertThat(saveAtTheStart(3, true)).isEqualTo(3);
    }

    @Test
    void taskThatMayNotBeRepeatedFails() {
        assertThatThrownBy(() -> saveAtTheStart(1, false)).isInstanceOf(NoSuchRecordException.class);
    }

    @Test
    void startThatKeepsMovingIsAnErrorInTheEnd() {
        assertThatThrownBy(() -> saveAtTheStart(200, true)).isInstanceOf(NoSuchRecordException.class);
    }
}
