package io.forelog.codec;

import io.forelog.storage.support.Spares;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Raw Deflate from the JDK, at its fastest level. */
final class DeflateCodec implements Codec {
    private static final Spares<Deflater> DEFLATERS = new Spares<>();
    private static final Spares<Inflater> INFLATERS = new Spares<>();

    @Override
    public CodecId id() {
        return CodecId.DEFLATE;
    }

    @Override
    public int compress(byte[] plain, int offset, int length, byte[] into) {
        Deflater spare = DEFLATERS.take();
        Deflater deflater = spare != null ? spare : new Deflater(Deflater.BEST_SPEED, true);
        try {
            deflater.setInput(plain, offset, length);
            deflater.finish();
            int stored = deflater.deflate(into);
            return deflater.finished() ? stored : into.length;
        } finally {
            deflater.reset();
            if (!DEFLATERS.keep(deflater)) {
                deflater.end();
            }
        }
    }

    @Override
    public boolean expand(byte[] stored, int storedBytes, byte[] into, int offset, int plainBytes) {
        Inflater spare = INFLATERS.take();
        Inflater inflater = spare != null ? spare : new Inflater(true);
        try {
            inflater.setInput(stored, 0, storedBytes);
            return inflater.inflate(into, offset, plainBytes) == plainBytes
                    // With the output full, it may not have come to the mark that ends the stream.
                    && (inflater.finished() || (inflater.inflate(new byte[1]) == 0 && inflater.finished()))
                    && inflater.getRemaining() == 0;
        } catch (DataFormatException e) {
            return false;
        } finally {
            inflater.reset();
            if (!INFLATERS.keep(inflater)) {
                inflater.end();
            }
        }
    }
}
