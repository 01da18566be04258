/** This module has tests only. */
package io.forelog.raft;
