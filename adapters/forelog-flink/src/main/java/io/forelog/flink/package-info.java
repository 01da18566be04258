/** Forelog inside Flink: the exactly-once {@link io.forelog.flink.ForelogSink}, and {@link io.forelog.flink.ForelogSource}. */
package io.forelog.flink;
