package io.forelog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.cli.output.Interruption;
import io.forelog.cli.output.StandardStreams;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class HelpTest {
    private static final Pattern EXAMPLE = Pattern.compile("(?m)^(?:  |.*\\| |.*&& )?(?:\\./)?forelog ([^|&#\n]+)");
    private static final Pattern WORD = Pattern.compile("'[^']*'|\\S+");

    private static CommandLine tool() {
        StandardStreams none = new StandardStreams(
                InputStream.nullInputStream(), OutputStream.nullOutputStream(), System.err, false, false);
        return Main.commandLine(none, new Interruption(none));
    }

    private static long parseExamples(String text) {
        return EXAMPLE.matcher(text)
                .results()
                .map(example -> tool().parseArgs(WORD.matcher(example.group(1))
                        .results()
                        .map(word -> word.group().replace("'", ""))
                        .toArray(String[]::new)))
                .filter(parsed -> parsed.hasSubcommand())
                .count();
    }

    @Test
    void everyHelpHasExamplesThatTheToolAccepts() {
        assertThat(parseExamples(Tool.run("--help").out())).isPositive();
        for (String command : tool().getSubcommands().keySet()) {
            Tool.Result help = Tool.run(command, "--help");
            assertThat(help.exit()).isZero();
            assertThat(help.out()).containsPattern("(?s)Examples?\\b.*forelog " + command);
            parseExamples(help.out());
        }
    }

    @Test
    void manualNamesEveryCommandAndOptionAndItsCommandLinesAreAccepted() throws IOException {
        StringBuilder manual = new StringBuilder(Files.readString(Path.of("../README.md")));
        try (Stream<Path> pages = Files.list(Path.of("../docs"))) {
            for (Path page :
                    pages.filter(file -> file.toString().endsWith(".md")).toList()) {
                manual.append(Files.readString(page));
            }
        }
        assertThat(parseExamples(manual.toString())).isGreaterThan(5);
        String page = Files.readString(Path.of("../docs/command-line.md"));
        tool().getSubcommands().forEach((name, command) -> {
            assertThat(page).contains("`" + name);
            command.getCommandSpec()
                    .options()
                    .forEach(option -> assertThat(page).contains(option.longestName()));
        });
    }

    @Test
    void optionThatWouldDoNothingIsRefused(@TempDir Path log) {
        assertThat(Tool.run("check", log, "--key-file", log).err()).contains("Unknown option");
        assertThat(Tool.run("info", log, "--standby", "1h").err()).contains("Unknown option");
        assertThat(Tool.run("info", "--help").out()).doesNotContain("--lease");
        assertThat(Tool.run("append", log, "--any-timestamp").err()).contains("needs --format jsonl");
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void completionOffersCommandsAndOptions(@TempDir Path directory) throws Exception {
        Path script = Files.writeString(
                directory.resolve("completion"), Tool.run("completion").out());
        String ask = "source \"$0\"; COMP_LINE=\"$1\"; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
                + " _complete_forelog 2>/dev/null; echo \"${COMPREPLY[@]}\"";
        assertThat(Machine.shell("bash", "-c", ask, script, "forelog tru")).isEqualTo("truncate");
        assertThat(Machine.shell("bash", "-c", ask, script, "forelog read log --fol"))
                .isEqualTo("--follow");
    }

    @Test
    void infoDrawsSegmentsTheCommittedPositionAndCursors(@TempDir Path log) throws IOException {
        for (int i = 0; i < 3; i++) {
            Tool.pipe(Tool.lines(0, 101), "append", log);
            Tool.run("truncate", log, "--from", 100 * (i + 1));
        }
        Tool.run("commit", log, "--before", 150);
        Tool.run("cursor", log, "billing", "--set", 50);

        assertThat(Tool.run("info", log).out()).endsWith("""

                                    0                                                         300
                                    [===================|=========----------|-------------------]
                                                        committed ^
                                              ^ cursor billing
                        """);
    }

    @Test
    void longWorkShowsItsRateOnATerminalAlone(@TempDir Path directory) throws IOException {
        Path input = Files.writeString(directory.resolve("input"), Tool.lines(0, 200_000));
        Path log = directory.resolve("log");
        assertThat(Tool.run("append", log, input).err()).hasLineCount(2).doesNotContain("/s");
        assertThat(Tool.onTerminal("append", log, input).err()).containsPattern("appending .* of .*%\\), .*B/s");
        assertThat(Tool.onTerminal("compact", log).err()).containsPattern("compacting .*B/s");
    }
}
