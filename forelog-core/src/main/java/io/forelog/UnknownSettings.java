package io.forelog;

import io.forelog.storage.support.Spelling;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Warns of settings that no storage will read. They are no error, since programs that have them must go on working. */
final class UnknownSettings {
    private static final Pattern PREFIX = Pattern.compile("[.:]");
    private static final Pattern SETTING = Pattern.compile("\\?([\\w.-]+)=[^/]*$");

    private UnknownSettings() {}

    /**
     * A property for another storage than the location's is in order, since one set of options may serve both.
     *
     * @param own the properties that the location's storage reads
     * @param ofScheme gives those of a scheme's storage: none if it does not say, and null if there is no such storage
     */
    static void warnOfProperties(
            String location, Set<String> given, Set<String> own, Function<String, @Nullable Set<String>> ofScheme) {
        for (String name : given) {
            Set<String> others = own.contains(name) ? Set.of() : ofScheme.apply(PREFIX.split(name, 2)[0]);
            if (others == null || !(others.isEmpty() || others.contains(name))) {
                Set<String> known = others == null ? own : others;
                warn(location + ": no storage has the property '" + name + "', so it is ignored. "
                        + (known.isEmpty()
                                ? "A directory has none; see the methods of Options"
                                : "The nearest is " + Spelling.nearest(name, known)));
            }
        }
    }

    static void warnOfQuery(String directory) {
        Matcher setting = SETTING.matcher(directory);
        if (setting.find()) {
            warn(directory + ": a directory has no settings, so '" + setting.group(1)
                    + "' is taken as part of its name. Use options or flags");
        }
    }

    private static void warn(String message) {
        System.getLogger("io.forelog").log(System.Logger.Level.WARNING, message);
    }
}
