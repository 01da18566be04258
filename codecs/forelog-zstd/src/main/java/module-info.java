/** The Zstandard codec. The core finds it by itself. */
@org.jspecify.annotations.NullMarked
module io.forelog.zstd {
    requires io.forelog;
    requires com.github.luben.zstd_jni;
    requires static org.jspecify;

    provides io.forelog.codec.Codec with
            io.forelog.zstd.ZstdCodec;
}
