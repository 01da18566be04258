/** Provides {@link io.forelog.Compression#ZSTD}. The core finds it by itself; nothing here is for programs to call. */
package io.forelog.zstd;
