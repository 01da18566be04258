/** An exactly-once sink for Flink. Start at {@link io.forelog.flink.ForelogSink}. */
package io.forelog.flink;
