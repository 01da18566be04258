package io.forelog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.Serializable;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyRingTest {
    private static final String ONE = Base64.getEncoder().encodeToString(Logs.value(1, 32));
    private static final String TWO = Base64.getEncoder().encodeToString(Logs.value(2, 32));

    @TempDir
    Path directory;

    private KeyRing read(String text, Charset charset) throws IOException {
        return KeyRing.read(Files.writeString(
                directory.resolve("keys"), text.replace("ONE", ONE).replace("TWO", TWO), charset));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE"})
    void fileAsEditorsSaveItGivesTheSameKeys(String charset) throws IOException {
        KeyRing keys = read("\uFEFF\r\n  10\tTWO  \r\n\r\n \r\n9   ONE\r010 TWO", Charset.forName(charset));
        assertThat(keys.currentId()).isEqualTo(10);
        assertThat(keys.key(9).orElseThrow().getEncoded()).isEqualTo(Logs.value(1, 32));
        assertThat(keys.key(10).orElseThrow().getEncoded()).isEqualTo(Logs.value(2, 32));
        assertThat(keys.key(1)).isEmpty();
        assertThat(keys).hasToString("keys [9, 10]").isNotInstanceOf(Serializable.class);
    }

    @ParameterizedTest
    @CsvSource({
        "'', it has no key",
        "ONE, line 1 is not an id",
        "ONE 1, line 1 is not an id",
        "1 ONE|-2 TWO, line 2 is not an id",
        "2147483648 ONE, line 1 is not an id",
        "1 ONE TWO, line 1 is not an id",
        "|7 !ONE, key 7 in line 2 is not Base64",
        "7 AAAAAAAAAAAAAAAAAAAAAA==, key 7 in line 1 has 16 bytes",
        "7 ONE|7 TWO, key 7 in line 2 differs"
    })
    void malformedFileIsRefusedByLineWithoutShowingIt(String text, String reason) {
        assertThatThrownBy(() -> read(text.replace('|', '\n'), UTF_8))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(reason)
                .hasMessageNotContainingAny(ONE.substring(0, 8), TWO.substring(0, 8))
                .hasNoCause();
    }

    @Test
    void ringInAFileFindsKeysThatAreAddedLater() throws IOException {
        Path file = directory.resolve("keys");
        Path orders = directory.resolve("orders");
        Options options =
                Options.defaults().withCompression(Compression.DEFLATE).withEncryption(KeyRing.inFile(file));
        assertThatThrownBy(() -> Forelog.open(orders, options))
                .isInstanceOf(LogKeyException.class)
                .hasMessageContainingAll("cannot read the key file", "no such file");
        Files.writeString(file, "1 " + ONE);
        try (Forelog log = Forelog.open(orders, options.withSegmentSize(512));
                LogView view = Forelog.openView(orders, options)) {
            assertThat(view.read(log.append(Logs.value(0, 400))).value()).hasSize(400);
            Files.writeString(file, "1 " + ONE + "\n2 " + TWO);
            assertThat(view.read(log.append(Logs.value(1, 400))).value()).hasSize(400);
            assertThat(view.stats().keyIds()).containsExactly(1, 2);
        }
    }

    @Test
    void hugeFileAndUnusableKeysAreRefused() {
        assertThatThrownBy(() -> read("1 ONE\n".repeat(30_000), UTF_8)).hasMessageContaining("larger than 1 MiB");
        assertThatThrownBy(() -> KeyRing.of(4, new SecretKeySpec(new byte[16], "AES")))
                .hasMessage("key 4 has 16 bytes, and must have 32");
        assertThatThrownBy(() -> KeyRing.of(-1, new SecretKeySpec(new byte[32], "AES")))
                .hasMessageContaining("negative");
        assertThatThrownBy(() -> KeyRing.of(Map.of())).hasMessageContaining("needs a key");
    }
}
