package io.forelog.system;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import java.util.zip.ZipFile;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.engines.AESEngine;
import org.bouncycastle.crypto.macs.CMac;
import org.bouncycastle.crypto.modes.GCMBlockCipher;
import org.bouncycastle.crypto.modes.GCMModeCipher;
import org.bouncycastle.crypto.params.AEADParameters;
import org.bouncycastle.crypto.params.KeyParameter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads encrypted golden logs by docs/format.md alone, with none of Forelog's code and another cipher library. */
class SecondReaderIT {
    private static final int KEY_ID = 300;
    private static final byte[] KEY = "the key of the golden logs, 32 B".getBytes(US_ASCII);
    private static final int PIECE = 32_768;

    private record Row(long sequence, long timestamp, String key, String value) {
        static Row of(long sequence, long timestamp, byte[] key, byte[] value) {
            HexFormat hex = HexFormat.of();
            return new Row(
                    sequence,
                    timestamp,
                    key == null ? null : hex.formatHex(key),
                    value == null ? null : hex.formatHex(value));
        }
    }

    private final List<Row> rows = new ArrayList<>();
    private int mostPieces;

    @ParameterizedTest
    @CsvSource({"CLEAN, clean-none", "COMPACTED, compacted-deflate"})
    void readsAnEncryptedLog(GoldenLog golden, String name) throws Exception {
        try (ZipFile zip = new ZipFile("src/test/resources/golden/v1-packed/directory-" + name + "-encrypted.zip")) {
            readLog(zip);
        }
        assertThat(rows)
                .containsExactlyElementsOf(LongStream.range(GoldenLog.FIRST, golden.next())
                        .filter(golden::holds)
                        .mapToObj(s -> Row.of(s, GoldenLog.timestamp(s), GoldenLog.key(s), golden.value(s)))
                        .toList());
        assertThat(mostPieces).isGreaterThan(1);
    }

    private void readLog(ZipFile zip) throws Exception {
        ByteBuffer copy = file(zip, "manifest.copy0"); // After a clean close the copies are alike.
        ByteBuffer in = copy.slice(20, copy.getInt(16));
        assertThat(in.getInt(in.limit() - 4)).isEqualTo(crc(in.slice(0, in.limit() - 4)));
        assertThat(take(in, 12)).asString(US_ASCII).isEqualTo("FORELOGM\0\0\0\1");
        assertThat(in.getInt() & 2).as("the flag for a key").isEqualTo(2);
        skip(in.position(40), 2); // epoch, status
        take(in, varint(in)); // owner
        long first = varint(in);
        skip(in, 3); // the rest of the range
        skip(in, 3 * varint(in)); // checkpoints
        skip(in, 2 * varint(in)); // truncations
        assertThat(List.of(varint(in), varint(in), varint(in))).containsExactly(1L, (long) KEY_ID, keyCheck());
        skip(in, 1); // active
        for (long left = varint(in); left > 0; left--) {
            ByteBuffer segment = file(zip, String.format("%08d-%08d.segment", varint(in), varint(in)));
            skip(in, 1); // rewritten
            long next = varint(in) + varint(in);
            int end = (int) varint(in);
            skip(in, 2); // highest timestamp, length of the index
            long codec = varint(in);
            assertThat(varint(in)).as("the number of the key").isEqualTo(1);
            skip(in, 1); // bytes saved
            readSegment(segment.limit(end), codec);
            rows.removeIf(row -> row.sequence() < first || row.sequence() >= next);
        }
        assertThat(in.remaining()).isEqualTo(4);
    }

    private void readSegment(ByteBuffer in, long codec) throws Exception {
        assertThat(in.getInt(92)).isEqualTo(crc(in.slice(0, 92)));
        for (int at = 96; at < in.limit(); ) {
            ByteBuffer header = in.slice(at, 40);
            ByteBuffer body = in.slice(at + 40, header.getInt(4));
            ByteBuffer covered = ByteBuffer.allocate(76).put(in.slice(16, 32)).putLong(at);
            assertThat(header.getInt(0))
                    .isEqualTo(crc(covered.put(header.slice(4, 36)).flip()));
            assertThat(header.getInt(8)).isEqualTo(crc(body.duplicate()));
            if (header.getShort(14) != 0) {
                assertThat(header.get(12) & 16).as("the flag for a packed body").isEqualTo(16);
                readRecords(header, unpack(header, body, codec));
            }
            int align = 1 << header.get(13);
            at = (at + 40 + body.limit() + align - 1) & -align;
        }
    }

    private ByteBuffer unpack(ByteBuffer header, ByteBuffer in, long codec) throws Exception {
        assertThat(in.get() & 0xff).isEqualTo(128 + codec);
        ByteBuffer plain = ByteBuffer.allocate((int) varint(in));
        skip(in, (header.get(12) & 4) == 0 ? 1 : 2); // highest timestamp, sequences skipped
        assertThat(varint(in)).isEqualTo(KEY_ID);
        assertThat(in.getLong()).isEqualTo(keyCheck());
        int preface = in.position();
        for (int index = 0; plain.hasRemaining(); index++) {
            ByteBuffer associated = ByteBuffer.allocate(19 + preface + 29)
                    .put(header.get(12))
                    .put(header.slice(14, 18))
                    .put(in.slice(0, preface))
                    .putInt(index)
                    .put((byte) (plain.remaining() <= PIECE ? 1 : 0))
                    .put(in.slice(preface + 2, 24));
            int length = Short.toUnsignedInt(in.getShort());
            byte[] content =
                    xaes(false, take(in, 24), take(associated.flip(), associated.limit()), take(in, length + 16));
            int plainLength = Math.min(PIECE, plain.remaining());
            plain.put(length == plainLength ? content : inflate(content, plainLength));
            mostPieces = Math.max(mostPieces, index + 1);
        }
        assertThat(in.remaining()).isZero();
        return plain.flip();
    }

    private void readRecords(ByteBuffer header, ByteBuffer in) {
        long sequence = header.getLong(16);
        long timestamp = header.getLong(24);
        for (int i = 0; i < Short.toUnsignedInt(header.getShort(14)); i++) {
            long tag = varint(in);
            if (i > 0) {
                long delta = varint(in);
                timestamp += (delta >>> 1) ^ -(delta & 1);
                sequence += 1 + ((header.get(12) & 4) == 0 ? 0 : varint(in));
            }
            byte[] key = tag % 2 == 0 ? null : take(in, varint(in));
            rows.add(Row.of(sequence, timestamp, key, tag < 2 ? null : take(in, tag / 2 - 1)));
        }
        assertThat(in.remaining()).isZero();
    }

    private static long keyCheck() throws InvalidCipherTextException {
        byte[] tag = xaes(true, new byte[24], "forelog key check".getBytes(US_ASCII), new byte[0]);
        return ByteBuffer.wrap(tag).getLong();
    }

    private static byte[] xaes(boolean encrypt, byte[] nonce, byte[] associated, byte[] text)
            throws InvalidCipherTextException {
        CMac mac = new CMac(AESEngine.newInstance());
        mac.init(new KeyParameter(KEY));
        byte[] derived = new byte[32];
        for (int half = 0; half < 2; half++) {
            mac.update(new byte[] {0, (byte) (half + 1), 'X', 0}, 0, 4);
            mac.update(nonce, 0, 12);
            mac.doFinal(derived, 16 * half);
        }
        GCMModeCipher gcm = GCMBlockCipher.newInstance(AESEngine.newInstance());
        gcm.init(
                encrypt,
                new AEADParameters(new KeyParameter(derived), 128, Arrays.copyOfRange(nonce, 12, 24), associated));
        byte[] out = new byte[gcm.getOutputSize(text.length)];
        gcm.doFinal(out, gcm.processBytes(text, 0, text.length, out, 0));
        return out;
    }

    private static byte[] inflate(byte[] content, int length) throws DataFormatException {
        Inflater inflater = new Inflater(true);
        try {
            inflater.setInput(content);
            byte[] plain = new byte[length];
            assertThat(inflater.inflate(plain)).isEqualTo(length);
            assertThat(inflater.finished()).isTrue();
            return plain;
        } finally {
            inflater.end();
        }
    }

    private static ByteBuffer file(ZipFile zip, String name) throws IOException {
        return ByteBuffer.wrap(zip.getInputStream(zip.getEntry(name)).readAllBytes());
    }

    private static int crc(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return (int) crc.getValue();
    }

    private static byte[] take(ByteBuffer in, long length) {
        byte[] bytes = new byte[(int) length];
        in.get(bytes);
        return bytes;
    }

    private static long varint(ByteBuffer in) {
        byte low = in.get();
        return low >= 0 ? low : (low & 0x7f) | (varint(in) << 7);
    }

    private static void skip(ByteBuffer in, long varints) {
        for (long i = 0; i < varints; i++) {
            varint(in);
        }
    }
}
