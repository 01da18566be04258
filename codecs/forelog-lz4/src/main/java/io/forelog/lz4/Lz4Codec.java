package io.forelog.lz4;

import io.forelog.codec.Codec;
import io.forelog.codec.CodecId;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;

/** LZ4's block format. It keeps to the calls that the older lz4-java in Spark, Flink and Kafka has too. */
public final class Lz4Codec implements Codec {
    /** Apart, so that the library is loaded only when it is used. */
    private static final class Library {
        static final LZ4Compressor COMPRESSOR = LZ4Factory.fastestInstance().fastCompressor();
        static final LZ4SafeDecompressor DECOMPRESSOR =
                LZ4Factory.fastestInstance().safeDecompressor();

        static boolean expand(byte[] stored, int storedBytes, byte[] into, int offset, int plainBytes) {
            try {
                return DECOMPRESSOR.decompress(stored, 0, storedBytes, into, offset, plainBytes) == plainBytes;
            } catch (LZ4Exception e) {
                return false;
            }
        }

        private Library() {}
    }

    /** Called by {@link java.util.ServiceLoader}. */
    public Lz4Codec() {}

    @Override
    public CodecId id() {
        return CodecId.LZ4;
    }

    @Override
    public int compress(byte[] plain, int offset, int length, byte[] into) {
        return Library.COMPRESSOR.compress(plain, offset, length, into, 0, into.length);
    }

    @Override
    public boolean expand(byte[] stored, int storedBytes, byte[] into, int offset, int plainBytes) {
        return Library.expand(stored, storedBytes, into, offset, plainBytes);
    }
}
