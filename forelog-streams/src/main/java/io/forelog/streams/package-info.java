/**
 * Many streams in one log, for a node with thousands of Raft groups or tenants. Each stream has its own name, sequences and small values,
 * and all share the files and the syncs. Start at {@link io.forelog.streams.SharedLog}.
 */
package io.forelog.streams;
