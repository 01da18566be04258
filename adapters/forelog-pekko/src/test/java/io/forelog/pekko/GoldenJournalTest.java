package io.forelog.pekko;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.forelog.pekko.Systems.Entity;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.pekko.persistence.query.EventEnvelope;
import org.apache.pekko.persistence.query.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A journal as version 1.0.0 has stored it. Never change its zip. */
@Timeout(120)
class GoldenJournalTest {
    private static final String LONG_ID = "é".repeat(200);
    private static final String STATE = "a snapshot in several pieces ".repeat(5000);

    /** Writes it anew, in that directory. */
    public static void main(String[] arguments) {
        try (Systems systems = new Systems(arguments[0], "")) {
            Entity entity = systems.entity("a");
            entity.persist("deleted", "t");
            entity.run(actor -> actor.saveSnapshot("old"));
            entity.persist("two", "t");
            entity.run(actor -> actor.saveSnapshot(STATE));
            entity.persist(new Object());
            entity.persist(4L, "t", "u");
            entity.run(actor -> actor.deleteMessages(1));
            systems.entity(LONG_ID).persist("long", "t");
        }
    }

    @Test
    void entitiesRecoverAndGoOn(@TempDir Path directory) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(Path.of("src/test/resources/golden-1.0.0.zip"));
                Stream<Path> files = Files.list(zip.getPath("/"))) {
            for (Path file : files.toList()) {
                Files.copy(file, directory.resolve(file.getFileName().toString()));
            }
        }
        try (Systems systems = new Systems(directory, "")) {
            assertThat(systems.entity(LONG_ID).recovered).containsExactly("long");
            Entity entity = systems.entity("a");
            assertThat(entity.recovered).containsExactly(STATE, 4L);
            entity.run(actor -> actor.deleteSnapshot(2));
            assertThat(systems.entity("a").recovered).containsExactly("old", "two", 4L);

            entity.persist("five", "t");
            assertThat(systems.all(systems.queries().currentPersistenceIds())).isEqualTo(List.of("a", LONG_ID));
            assertThat(systems.all(systems.queries().currentEventsByTag("t", Offset.noOffset())))
                    .extracting(EventEnvelope::offset, EventEnvelope::sequenceNr, EventEnvelope::event)
                    .containsExactly(
                            tuple(Offset.sequence(2), 2L, "two"),
                            tuple(Offset.sequence(3), 4L, 4L),
                            tuple(Offset.sequence(4), 1L, "long"),
                            tuple(Offset.sequence(5), 5L, "five"));
        }
    }
}
