/** The LZ4 codec. The core finds it by itself. */
@org.jspecify.annotations.NullMarked
@SuppressWarnings({"module", "requires-automatic"}) // The name ends in a digit, and the library is an automatic module.
module io.forelog.lz4 {
    requires io.forelog;
    requires org.lz4.java;
    requires static org.jspecify;

    provides io.forelog.codec.Codec with
            io.forelog.lz4.Lz4Codec;
}
