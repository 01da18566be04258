/** SOFAJRaft on a shared log. Start at {@link io.forelog.jraft.ForelogServiceFactory}. */
package io.forelog.jraft;
