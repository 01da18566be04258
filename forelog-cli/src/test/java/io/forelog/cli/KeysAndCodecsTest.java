package io.forelog.cli;

import static io.forelog.cli.Tool.lines;
import static io.forelog.cli.Tool.pipe;
import static io.forelog.cli.Tool.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.KeyRing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeysAndCodecsTest {
    @TempDir
    Path directory;

    private Path log;
    private Path keys;

    @BeforeEach
    void makeAKey() {
        log = directory.resolve("log");
        keys = directory.resolve("keys");
        assertThat(run("keygen", keys).exit()).isZero();
    }

    private Map<Path, ByteBuffer> files() throws IOException {
        Map<Path, ByteBuffer> contents = new TreeMap<>();
        try (Stream<Path> all = Files.walk(directory)) {
            for (Path file : all.toList()) {
                contents.put(file, ByteBuffer.wrap(Files.isRegularFile(file) ? Files.readAllBytes(file) : new byte[0]));
            }
        }
        return contents;
    }

    @ParameterizedTest
    @ValueSource(strings = {"deflate", "lz4", "zstd"})
    void codecIsShownAndKeptByACopyUnlessItIsTold(String codec) {
        assertThat(pipe(lines(0, 5000), "append", log, "--compression", codec).exit())
                .isZero();
        assertThat(run("read", log).out()).isEqualTo(lines(0, 5000));
        assertThat(run("info", log).out())
                .contains("compression " + codec, "plain size")
                .doesNotContain("encryption");
        run("copy", log, directory.resolve("same"));
        run("copy", log, directory.resolve("plain"), "--compression", "none");
        assertThat(run("info", directory.resolve("same"), "--json").out()).contains("\"codecs\":[\"" + codec + "\"]");
        assertThat(run("info", directory.resolve("plain"), "--json").out())
                .containsPattern("\"bytes\":(\\d+),\"plainBytes\":\\1,\"codecs\":\\[\"none\"]");
    }

    @Test
    void keyIsRotatedAndRetired() throws IOException {
        pipe(lines(0, 3), "append", log);
        pipe(lines(3, 6), "append", log, "--key-file", keys);
        assertThat(run("keygen", keys).err())
                .contains("added key 2")
                .doesNotContain(Files.readAllLines(keys).get(1).substring(2));
        pipe(lines(6, 9), "append", log, "--key-file", keys, "--compression", "zstd");
        assertThat(run("info", log).out()).contains("encryption  keys 1, 2; 1 segment in the clear");
        assertThat(run("read", log, "--key-file", keys).out()).isEqualTo(lines(0, 9));

        Path copy = directory.resolve("copy");
        assertThat(run("copy", log, copy, "--key-file", keys).exit()).isZero();
        assertThat(run("info", copy, "--json").out()).contains("\"encrypted\":true,\"keyIds\":[2],\"clearSegments\":0");
        Files.write(keys, Files.readAllLines(keys).subList(1, 2));
        assertThat(run("read", copy, "--key-file", keys).out()).isEqualTo(lines(0, 9));

        Tool.Result stopped = run("read", log, "--key-file", keys);
        assertThat(stopped.exit()).isEqualTo(6);
        assertThat(stopped.out()).isEqualTo(lines(0, 3));
        assertThat(run("verify", log).exit()).isZero();
        assertThat(run("trim", log, "--before", 6).exit()).isZero();
        assertThat(run("read", log, "--key-file", keys).out()).isEqualTo(lines(6, 9));
        assertThat(run("delete", log).exit()).isZero();
    }

    @Test
    void wrongMissingOrMalformedKeyChangesNothing() throws IOException {
        pipe(lines(0, 3), "append", log, "--key-file", keys);
        Path wrong = directory.resolve("wrong");
        run("keygen", wrong);
        Path malformed = Files.writeString(
                directory.resolve("malformed"), Files.readString(keys).substring(0, 30));
        Map<Path, ByteBuffer> before = files();

        for (List<Object> command : List.<List<Object>>of(
                List.of("append", log),
                List.of("read", log),
                List.of("read", log, "--cursor", "c"),
                List.of("compact", log),
                List.of("copy", log, directory.resolve("copy")))) {
            assertRefused(6, "key 1 is needed", command);
            assertRefused(6, "key 1 is wrong", command, "--key-file", wrong);
            assertRefused(2, "key 1 in line 1 has 21 bytes", command, "--key-file", malformed);
            assertRefused(2, "no such file", command, "--key-file", directory.resolve("absent"));
            assertRefused(2, "cannot read the key file", command, "--key-file", directory);
            assertRefused(2, "looks like a key itself", command, "--key-file", Files.readString(keys));
            assertRefused(2, "needs the name of a file", command, "--key-file", "");
        }
        assertRefused(6, "key 1 is wrong", List.of("verify", log), "--key-file", wrong);
        assertRefused(2, "line 1", List.of("keygen", malformed));
        assertRefused(2, "no regular file", List.of("keygen", directory));
        assertRefused(2, "gzip", List.of("append", directory.resolve("new"), "--compression", "gzip"));
        assertThat(files()).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"SECRET", "{\"value\":SECRET}", "{\"SECRET\":1}", "{\"value\":\"v\"} SECRET"})
    void malformedLineThatWasToBeEncryptedIsNotQuoted(String line) {
        Tool.Result result = pipe(line, "append", log, "--key-file", keys, "--format", "jsonl", "--verbose");
        assertThat(result.exit()).isEqualTo(2);
        assertThat(result.err()).contains("line 1", "column").doesNotContain("SECRET");
    }

    private void assertRefused(int exit, String reason, List<Object> command, Object... more) throws IOException {
        Tool.Result result = pipe(
                "more\n",
                Stream.concat(command.stream(), Stream.concat(Stream.of(more), Stream.of("--verbose")))
                        .toArray());
        assertThat(result.err())
                .as("%s", command)
                .contains(reason)
                .doesNotContain(Files.readString(keys).substring(2, 14), "line 0");
        assertThat(result.exit()).as("%s", command).isEqualTo(exit);
        assertThat(result.out()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void keygenAddsToAFileAsAnEditorHasSavedIt(String name) throws IOException {
        pipe(lines(0, 3), "append", log, "--key-file", keys);
        String saved = "\uFEFF\r\n  " + Files.readString(keys).strip() + " ";
        Files.writeString(keys, saved, Charset.forName(name));

        assertThat(run("keygen", keys).exit()).isZero();
        assertThat(Files.readString(keys, Charset.forName(name)))
                .startsWith(saved)
                .matches("(?s).*\r\n2 \\S{44}\r\n");
        assertThat(KeyRing.read(keys).key(2)).isNotEqualTo(KeyRing.read(keys).key(1));
        assertThat(run("read", log, "--key-file", keys).out()).isEqualTo(lines(0, 3));
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void keygenClosesAnEmptyFileToOthersAndWarnsOfOneThatIsOpen() throws IOException {
        assertThat(Files.getPosixFilePermissions(keys)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
        Path empty = Files.setPosixFilePermissions(
                Files.createFile(directory.resolve("empty")), PosixFilePermissions.fromString("rw-r--r--"));
        assertThat(run("keygen", empty).err()).contains("added key 1").doesNotContain("warning");
        Files.setPosixFilePermissions(empty, PosixFilePermissions.fromString("rw-r--r--"));
        assertThat(run("keygen", empty).err()).contains("any user can read");
    }
}
