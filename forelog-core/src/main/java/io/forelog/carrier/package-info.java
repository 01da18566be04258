/**
 * What {@code forelog-streams} needs of the log that carries its streams, beyond the API. It is for that module alone, and may change
 * with any release. The sequences of that log are called <em>positions</em> here, to tell them from those of a stream.
 */
package io.forelog.carrier;
