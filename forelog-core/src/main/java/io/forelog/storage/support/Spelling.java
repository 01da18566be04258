package io.forelog.storage.support;

import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Finds the name that someone has probably meant. */
public final class Spelling {
    private static final int LONGEST_COMPARED = 100;

    private Spelling() {}

    /** Case does not count. There must be a known name. */
    public static String nearest(String name, Set<String> known) {
        String typed =
                name.substring(0, Math.min(name.length(), LONGEST_COMPARED)).toLowerCase(Locale.ROOT);
        return Collections.min(
                new TreeSet<>(known), Comparator.comparingInt(other -> edits(typed, other.toLowerCase(Locale.ROOT))));
    }

    /** How many characters must be added, dropped or changed. */
    private static int edits(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int changed = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(changed, 1 + Math.min(row[j], diagonal));
            }
        }
        return row[to.length()];
    }
}
