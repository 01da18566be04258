package io.forelog.storage;

import org.jspecify.annotations.Nullable;

/**
 * Who can read a log besides its user. What takes the log's records, such as a copy or an archive, gets no wider one.
 *
 * @param everyone whether any user can
 * @param group otherwise the name of a group that can, or null
 */
public record Audience(boolean everyone, @Nullable String group) {
    /** Any user. */
    public static final Audience EVERYONE = new Audience(true, null);

    /** The log's user alone. */
    public static final Audience PRIVATE = new Audience(false, null);
}
