package io.forelog;

import static io.forelog.Logs.utf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class LifeCycleTest {
    @TempDir
    Path directory;

    @Test
    void closeRacingAppendsAndClosesKeepsAllThatGotIn() throws Exception {
        for (int round = 0; round < 20; round++) {
            Path location = directory.resolve("log" + round);
            Forelog log = Forelog.open(location, Logs.TINY);
            Queue<CompletableFuture<Long>> futures = new ConcurrentLinkedQueue<>();
            AtomicLong accepted = new AtomicLong();
            CountDownLatch underWay = new CountDownLatch(50);
            Logs.inParallel(8, thread -> {
                if (thread >= 6) {
                    underWay.await();
                    log.close();
                    return;
                }
                assertThatThrownBy(() -> {
                            while (true) {
                                switch (thread % 3) {
                                    case 0 -> log.append(utf8("a"));
                                    case 1 -> log.write(utf8("w"));
                                    default -> futures.add(log.appendAsync(utf8("f")));
                                }
                                accepted.incrementAndGet();
                                underWay.countDown();
                            }
                        })
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("closed");
            });
            assertThat(futures.stream().allMatch(future -> future.isDone() && future.join() >= 0))
                    .isTrue();
            try (Forelog reopened = Forelog.open(location)) {
                assertThat(reopened.recovery().closedCleanly()).isTrue();
                assertThat(reopened.nextSequence()).isEqualTo(accepted.get());
            }
        }
    }

    @Test
    void useAfterCloseIsAClearError() throws IOException {
        Forelog log = Forelog.open(directory);
        log.append(utf8("a"));
        LogReader reader = log.reader(0);
        log.close();
        log.close();
        List<org.assertj.core.api.ThrowableAssert.ThrowingCallable> uses = List.of(
                () -> log.append(utf8("b")),
                () -> log.appendAsync(utf8("b")).join(),
                () -> log.write(utf8("b")),
                log::sync,
                log::nextSequence,
                log::stats,
                () -> log.read(0),
                () -> log.reader(0),
                () -> log.trimBefore(0),
                () -> log.truncateFrom(0),
                () -> log.reset(0),
                reader::next);
        for (var use : uses) {
            assertThatThrownBy(use).isInstanceOf(IllegalStateException.class).hasMessageEndingWith("the log is closed");
        }
    }

    @Test
    void closeWakesAWaitingReader() throws Exception {
        Forelog log = Forelog.open(directory);
        LogReader reader = log.reader(0);
        FutureTask<Boolean> waiting = Logs.parked(() -> reader.next(Duration.ofDays(1)));
        log.close();
        assertThatThrownBy(waiting::get).cause().isInstanceOf(IllegalStateException.class);
    }

    /** Exits with 4 if the log is locked. */
    static final class Contender {
        private Contender() {}

        public static void main(String[] arguments) throws IOException {
            try {
                Forelog.open(arguments[0]).close();
            } catch (LogLockedException e) {
                System.exit(4);
            }
        }
    }

    @Test
    void secondOwnerIsRefusedAndItsAttemptLeavesTheLockInPlace() throws Exception {
        Path location = directory.resolve("log");
        URL classes = Forelog.class.getProtectionDomain().getCodeSource().getLocation();
        try (Forelog log = Forelog.open(location);
                URLClassLoader other = new URLClassLoader(new URL[] {classes}, ClassLoader.getPlatformClassLoader())) {
            Path link = OS.WINDOWS.isCurrentOs()
                    ? location.resolve(".") // There a link needs a privilege.
                    : Files.createSymbolicLink(directory.resolve("link"), location);
            assertThatThrownBy(() -> Forelog.open(location)).isInstanceOf(LogLockedException.class);
            assertThatThrownBy(() -> Forelog.open(link)).isInstanceOf(LogLockedException.class);
            assertThatThrownBy(() -> Forelog.delete(location)).isInstanceOf(LogLockedException.class);
            assertThatThrownBy(() -> other.loadClass(Forelog.class.getName())
                            .getMethod("open", Path.class)
                            .invoke(null, location))
                    .cause()
                    .hasMessageContaining("another owner");
            Forelog.openView(location).close();
            assertThat(Logs.java(Contender.class, location.toString()).start().waitFor())
                    .isEqualTo(4);
            assertThat(log.append(utf8("still mine"))).isZero();
        }
        assertThat(Logs.java(Contender.class, location.toString()).start().waitFor())
                .isZero();
    }

    @Test
    void onlyAnOwnerThatMayCreateALogDoesSo() {
        Path missing = directory.resolve("missing");
        assertThatThrownBy(() -> Forelog.openView(missing)).hasMessageContaining("no log here");
        assertThatThrownBy(() -> Forelog.open(missing, Options.defaults().withCreateIfMissing(false)))
                .hasMessageContaining("no log here");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void locationsNameTheSameDirectoryInEveryForm() throws IOException {
        Path location = directory.resolve("a b+c");
        try (Forelog log = Forelog.open(location)) {
            for (String form : List.of(location.toString(), location.toUri().toString(), "file://" + location)) {
                try (LogView view = Forelog.openView(form)) {
                    assertThat(view.id()).isEqualTo(log.id());
                }
            }
        }
        assertThatThrownBy(() -> Forelog.open("gopher://host/log")).hasMessageContaining("no storage for `gopher:`");
        assertThatThrownBy(() -> Forelog.open("")).isInstanceOf(IllegalArgumentException.class);
    }
}
