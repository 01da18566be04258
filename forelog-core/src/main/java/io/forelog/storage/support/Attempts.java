package io.forelog.storage.support;

import java.io.IOException;

/** Bounds a loop that tries again whenever someone else was quicker. */
public final class Attempts {
    /** Each loss is another's success, so honest rivals never come near this. A storage that refuses everyone does. */
    private static final int MOST = 1000;

    private final String what;
    private int losses;

    /** For example "change the manifest". */
    public Attempts(String what) {
        this.what = what;
    }

    /** Counts a lost attempt, and throws if it was the last. */
    public void lost() throws IOException {
        if (++losses == MOST) {
            throw new IOException("could not " + what + " in " + MOST
                    + " attempts. Others keep changing it, or the storage refuses conditional writes that should pass");
        }
    }
}
