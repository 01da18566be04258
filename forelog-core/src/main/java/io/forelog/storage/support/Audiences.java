package io.forelog.storage.support;

import io.forelog.storage.Audience;

/** What the modes of files make of an {@link Audience}. */
public final class Audiences {
    private Audiences() {}

    /** Those of the audience who also get past a file or directory with that group, whose mode lets that group or other users pass. */
    public static Audience through(Audience audience, String group, boolean groupPasses, boolean othersPass) {
        if (othersPass) {
            return audience;
        }
        return groupPasses && (audience.everyone() || group.equals(audience.group()))
                ? new Audience(false, group)
                : Audience.PRIVATE;
    }
}
