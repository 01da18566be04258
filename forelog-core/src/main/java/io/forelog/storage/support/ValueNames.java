package io.forelog.storage.support;

import io.forelog.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The names of the values that a log keeps. Anything else that looks like a value belongs to someone else. */
public final class ValueNames {
    public static final String MANIFEST = "manifest";
    public static final String TOMBSTONES = "expired-tombstones";
    public static final String FAILURES = "background-failures";
    public static final List<String> RESERVES = List.of("reserved-space", "reserved-space-last");

    /** Prefixes: of a cursor, of the hold of a running copy, and of what a repair has saved of a damaged value. */
    public static final String CURSOR = "cursor-";

    public static final String COPY = "copy-hold-";
    public static final String REMAINS = "damaged-";

    private ValueNames() {}

    public static boolean isOurs(String name) {
        return name.equals(MANIFEST)
                || name.equals(TOMBSTONES)
                || name.equals(FAILURES)
                || RESERVES.contains(name)
                || name.startsWith(CURSOR)
                || name.startsWith(COPY)
                || (name.startsWith(REMAINS)
                        && name.matches(
                                REMAINS
                                        + "(manifest|cursor-.*|expired-tombstones|background-failures|reserved-space(-last)?|copy-hold-.*)-[0-9]"));
    }

    /** The values in a storage that are a log's. */
    public static List<String> in(Storage storage) throws IOException {
        List<String> ours = new ArrayList<>();
        for (String name : storage.names()) {
            if (isOurs(name)) {
                ours.add(name);
            }
        }
        return ours;
    }
}
