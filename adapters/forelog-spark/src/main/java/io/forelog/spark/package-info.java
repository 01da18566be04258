/**
 * Forelog inside Spark: {@link io.forelog.spark.ForelogWriteAheadLog} for Spark Streaming, and {@code format("forelog")}
 * for Spark SQL and Structured Streaming.
 */
package io.forelog.spark;
