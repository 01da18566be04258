/** Provides {@link io.forelog.Compression#LZ4}. The core finds it by itself; nothing here is for programs to call. */
package io.forelog.lz4;
