package io.forelog.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.codec.Codec;
import io.forelog.codec.CodecId;
import org.junit.jupiter.api.Test;

class CompressorTest {
    private static final int PIECE = 32_768;

    private int result = PIECE;
    private int tries;

    private final Compressor compressor = new Compressor(new Codec() {
        @Override
        public CodecId id() {
            return CodecId.LZ4;
        }

        @Override
        public int compress(byte[] plain, int offset, int length, byte[] into) {
            tries++;
            return result;
        }

        @Override
        public boolean expand(byte[] stored, int storedBytes, byte[] into, int offset, int plainBytes) {
            return false;
        }
    });

    private int shrink(int length, int extraBytes) {
        return compressor.shrink(new byte[0], 0, length, extraBytes, new byte[0]);
    }

    @Test
    void pieceMustSaveAnEighthWithWhatItsFrameAdds() {
        result = 700;
        assertThat(shrink(800, 0)).isEqualTo(700);
        assertThat(shrink(800, 1)).isEqualTo(-1);
        result = 1;
        assertThat(shrink(511, 0)).isEqualTo(-1);
        assertThat(shrink(512, 0)).isEqualTo(1);
    }

    @Test
    void inputThatNeverShrinksIsSeldomTriedAndOneThatDoesIsNoticedWithin16MiB() {
        for (int piece = 0; piece < 32_768; piece++) {
            shrink(PIECE, 0);
        }
        assertThat(tries).as("tries in a GiB").isBetween(64, 100);

        result = 100;
        int missed = 0;
        for (int piece = 0; piece < 2000; piece++) {
            missed += shrink(PIECE, 0) < 0 ? 1 : 0;
        }
        assertThat(missed).isLessThanOrEqualTo(512);
    }
}
