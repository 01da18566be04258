package io.forelog.cli;

import static io.forelog.cli.Tool.lines;
import static io.forelog.cli.Tool.pipe;
import static io.forelog.cli.Tool.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.cli.Tool.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class ArchiveCommandsTest {
    @TempDir
    Path directory;

    private Path log;
    private Path archive;
    private Path other;

    @BeforeEach
    void name() {
        log = directory.resolve("log");
        archive = directory.resolve("archive");
        other = directory.resolve("other");
    }

    private static Result succeeding(Result result) {
        assertThat(result.exit()).as(result.err()).isZero();
        return result;
    }

    @Test
    void appendShipsAndAnotherMachineGoesOn() {
        assertThat(succeeding(pipe(lines(0, 100), "append", log, "--archive", archive))
                        .err())
                .doesNotContain("warning");
        assertThat(run("read", archive).out()).isEqualTo(lines(0, 100));

        Result refused = pipe("x", "append", other, "--archive", archive);
        assertThat(refused.exit()).isOne();
        assertThat(refused.err()).contains("--restore").hasLineCount(1);
        assertThat(succeeding(pipe(lines(100, 110), "append", other, "--archive", archive, "--restore"))
                        .err())
                .contains("restored, next sequence 100");
        assertThat(run("read", other).out()).isEqualTo(lines(0, 110));
        assertThat(run("archive", log).exit()).isEqualTo(4);
    }

    @Test
    void staleCopySaysOnceThatItIsFenced() {
        pipe(lines(0, 10), "append", log, "--archive", archive);
        succeeding(run("restore", archive, other));
        Result appended = pipe("x", "append", log);
        assertThat(appended.exit()).isEqualTo(4);
        assertThat(appended.err()).containsOnlyOnce("taken over by another copy");
    }

    @Test
    void shippingThatMeetsDamageDoesNotDenyTheLoss() throws IOException {
        pipe(lines(0, 2000), "append", log, "--segment-size", "4k");
        Tool.flip(Tool.segments(log).get(1), 200);
        Result shipped = run("archive", log, archive);
        assertThat(shipped.exit()).isEqualTo(3);
        assertThat(shipped.err()).contains("The next readable sequence").doesNotContain("No record is lost");
    }

    @Test
    void backupIsIncrementalAndKeepsItsTerms() {
        pipe(lines(0, 100), "append", log);
        assertThat(succeeding(run("archive", log, archive, "--history", "7d", "--local-bytes", "0"))
                        .err())
                .contains("sequences 0 to 99");
        pipe(lines(100, 200), "append", log);
        succeeding(run("trim", log, "--before", 50));
        assertThat(succeeding(run("archive", log)).err()).contains("sequences 0 to 199");
        assertThat(run("info", log, "--json").out())
                .contains(
                        "\"archive\":{\"location\":",
                        "\"archivedSequence\":200",
                        "\"localSequence\":200",
                        "\"historyMillis\":604800000",
                        "\"lastError\":null");
        assertThat(run("info", log).out())
                .contains(
                        "trimmed ones stay for 7d",
                        "archive     [" + "#".repeat(59) + "]",
                        "local       (empty)",
                        "the log" + " ".repeat(20) + "[" + "-".repeat(44) + "]");
        assertThat(run("info", archive).out()).contains("a log that starts at 50; its history has sequences 0 to 49");
        assertThat(succeeding(run("archive", log, "--history", "0s")).err()).contains("sequences 50 to 199");
    }

    @Test
    void deleteLeavesTheArchiveForARestore() {
        pipe(lines(0, 10), "append", log, "--archive", archive);
        assertThat(run("restore", archive, log).err()).contains("there is a log here already");
        assertThat(succeeding(run("delete", log)).err()).contains("Its archive " + archive + " is left");
        assertThat(succeeding(run("restore", archive, log)).err()).contains("sequences 0 to 9");
        assertThat(run("read", log).out()).isEqualTo(lines(0, 10));
    }

    @Test
    void copyOfAPartSaysWhereItEnds() {
        for (int i = 0; i < 3; i++) {
            String records = ("{\"value\":\"v\",\"timestamp\":" + (1_700_000_000_000L + 1000L * i) + "}\n").repeat(10);
            pipe(records, "append", log, "--format", "jsonl", "--archive", archive);
        }
        assertThat(succeeding(run("copy", archive, other, "--from", 4, "--until", 1_700_000_001_500L))
                        .err())
                .contains("before 20", "sequences 4 to 19");
        assertThat(run("copy", log, directory.resolve("none"), "--from", 9, "--to", 3)
                        .exit())
                .isEqualTo(2);
    }

    @Test
    void detachSaysWhatItBringsBackOrDrops() throws IOException {
        pipe(lines(0, 10), "append", log, "--archive", archive, "--local-bytes", 0);
        assertThat(succeeding(run("archive", log, "--detach")).err()).contains("brought back sequences 0 to 9");
        assertThat(run("archive", log, archive).err()).contains("was detached from");

        succeeding(run("archive", log, other, "--local-bytes", 0));
        Files.move(other, directory.resolve("lost"));
        Result appended = succeeding(pipe(lines(10, 12), "append", log, "--retain-age", "7d"));
        assertThat(appended.err()).contains("2 records not in the archive yet", "was emptied");
        assertThat(run("info", log).out()).contains("failing     shipping: the archive");
        assertThat(succeeding(run("archive", log, "--detach", "--force")).err()).contains("dropped sequences 0 to 9");
        assertThat(run("read", log).out()).isEqualTo(lines(10, 12));
        assertThat(run("info", log).out()).doesNotContain("failing");
    }

    @Test
    void repairOffersToHeal() throws IOException {
        pipe(lines(0, 2000), "append", log, "--archive", archive, "--segment-size", "4k");
        Tool.flip(Tool.segments(log).get(1), 200);
        assertThat(run("read", log).out()).isEqualTo(lines(0, 2000));
        assertThat(run("verify", log).exit()).isEqualTo(3);
        assertThat(run("repair", log).out()).contains("--heal would lose nothing.");
        assertThat(succeeding(run("repair", log, "--heal")).err()).contains("It lost 0 records");
        succeeding(run("verify", log));
    }

    @Test
    void smallRingTakesAFileThatIsReadFasterThanItIsShipped() {
        String ring = "ring:" + log + "?capacity=2MiB";
        String input = ("x".repeat(999) + "\n").repeat(6000);
        succeeding(pipe(input, "append", ring, "--archive", archive));
        succeeding(pipe(input, "append", ring));
        assertThat(run("read", ring).bytes()).hasSize(2 * input.length());
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void archiveReachedByALinkIntoTheLogIsRefused() throws IOException {
        pipe("x", "append", log);
        Files.createSymbolicLink(archive, log);
        assertThat(run("archive", log, archive.resolve("inside")).err()).contains("one lies inside the other");
    }

    @Test
    void flagsThatDoNotGoTogetherAreRefusedBeforeAnyChange() {
        assertThat(pipe("x", "append", log, "--restore").exit()).isEqualTo(2);
        assertThat(pipe("x", "append", log, "--archive", "ring:" + archive).exit())
                .isEqualTo(2);
        assertThat(run("archive", log, "--force").exit()).isEqualTo(2);
        assertThat(run("archive", log, archive, "--detach").exit()).isEqualTo(2);
        assertThat(run("archive", log, archive).err()).contains("there is no log here");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void restoreDownloadsOnRequestAndInfoAndRestoreFindAHole() throws IOException {
        succeeding(
                pipe(lines(0, 2000), "append", log, "--archive", archive, "--segment-size", "4k", "--max-lag", "0s"));
        succeeding(run("restore", archive, other, "--download"));
        assertThat(run("info", other, "--json").out())
                .contains("\"localSequence\":0", "\"skipping\":false", "\"incomplete\":false");

        Files.delete(Tool.segments(archive).get(1));

        Result info = run("info", other);
        assertThat(info.exit()).isEqualTo(3);
        assertThat(info.out()).contains("missing", archive.toString());
        Path third = directory.resolve("third");
        assertThat(run("restore", archive, third).exit()).isEqualTo(3);
        succeeding(run("restore", archive, third, "--force"));
    }

    @Test
    void infoDescribesASkipAlsoWhileTheArchiveIsAway() throws IOException {
        succeeding(pipe(lines(0, 10), "append", log, "--archive", archive));
        Files.move(archive, other);
        assertThat(succeeding(pipe(lines(10, 100), "append", log)).err()).contains("90 records not in the archive yet");
        assertThat(succeeding(run("info", log)).err()).contains("the archive was not checked");
        succeeding(run("trim", log, "--before", 90));

        assertThat(succeeding(run("info", log)).out()).contains("a restore ends before 10");

        Files.move(other, archive);
        succeeding(run("archive", log));
        assertThat(run("info", log).out()).contains("80 trimmed records so far").doesNotContain("a restore ends");
    }

    @Test
    void compactLeavesTheArchiveCompactedToo() {
        String records = "{\"key\":\"a\",\"value\":\"1\"}\n{\"key\":\"a\",\"value\":\"2\"}\n";
        succeeding(pipe(records, "append", log, "--format", "jsonl", "--archive", archive, "--local-bytes", "1m"));
        assertThat(run("compact", log).err()).contains("--local-bytes none");
        succeeding(run("archive", log, "--local-bytes", "none"));

        succeeding(run("compact", log));

        assertThat(run("read", archive).out()).isEqualTo("2\n");
    }

    @Test
    void maximumLagNeedsAnArchiveAndTakesTheStoredOne() {
        assertThat(pipe("x", "append", log, "--max-lag", "1s").exit()).isEqualTo(2);
        succeeding(pipe("x", "append", log, "--archive", archive));
        succeeding(pipe("y", "append", log, "--max-lag", "0s"));
        assertThat(run("read", archive).out()).isEqualTo("x\ny\n");
    }
}
