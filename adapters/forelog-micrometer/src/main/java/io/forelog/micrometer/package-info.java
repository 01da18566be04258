/** Binds a log's figures to Micrometer. Start at {@link io.forelog.micrometer.ForelogMetrics}. */
package io.forelog.micrometer;
