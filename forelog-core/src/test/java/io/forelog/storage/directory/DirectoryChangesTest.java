package io.forelog.storage.directory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.forelog.storage.file.FileFacts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectoryChangesTest {
    @Test
    void eachWhoWatchesIsToldOfTheNextWriteAlsoWhenAnotherHasLeft(@TempDir Path place) throws Exception {
        assumeTrue(FileFacts.tellsOfChanges(place), "the temporary directory is not on a local file system of Linux");
        Path file = Files.createFile(place.resolve("file"));
        Semaphore told = new Semaphore(0);
        Semaphore toldAfterLeaving = new Semaphore(0);
        DirectoryChanges staying = new DirectoryChanges(place);
        DirectoryChanges leaving = new DirectoryChanges(place);
        assertThat(leaving.watch(toldAfterLeaving::release)).isTrue();
        for (int round = 0; round < 3; round++) {
            assertThat(staying.watch(told::release)).isTrue();
            leaving.close();
            Files.write(file, new byte[1]);
            told.acquire();
        }
        staying.close();
        assertThat(toldAfterLeaving.availablePermits()).isZero();
        assertThat(staying.watch(told::release)).isFalse();
    }
}
