/** MicroRaft on a shared log. Start at {@link io.forelog.microraft.ForelogRaftStore}. */
package io.forelog.microraft;
