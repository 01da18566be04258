package io.forelog.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.storage.Traits;
import io.forelog.storage.support.Settings;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a location such as {@code s3://bucket/prefix?flush-interval=250ms} asks for.
 *
 * @param prefix empty, or with a slash at its end
 */
record S3Settings(
        String bucket,
        String prefix,
        @Nullable URI endpoint,
        @Nullable String region,
        Duration timeout,
        int parallelism,
        Traits traits) {
    static final int MOST_IN_FLIGHT = 16;

    static final Set<String> NAMES = Set.of(
            "endpoint", "region", "timeout", "parallelism", "flush-interval", "in-flight", "segment-flushes", "poll");
    private static final Pattern FORM = Pattern.compile("(?i:s3)://([A-Za-z0-9._-]{3,255})(?:/([^?]*))?(?:\\?(.*))?");
    /** A key may have 1,024 bytes, and ours add less than this. */
    private static final int MOST_PREFIX_BYTES = 768;

    static S3Settings parse(String location, Map<String, Object> properties) {
        Matcher parts = FORM.matcher(location);
        if (!parts.matches()) {
            // Without the location, which may have credentials in it.
            throw new IllegalArgumentException("a location on S3 has the form s3://BUCKET/PREFIX. Credentials come from"
                    + " the usual AWS settings");
        }
        Settings given = new Settings("s3", NAMES, Objects.requireNonNullElse(parts.group(3), ""), properties);
        Traits traits = Traits.defaults()
                .withLocks(false)
                .withOverlap(given.count("in-flight", 4, MOST_IN_FLIGHT), 0)
                .withPacing(given.time("flush-interval", Duration.ZERO))
                .withSegmentFlushes(given.count("segment-flushes", 500, 10_000))
                .withPollInterval(given.time("poll", Duration.ofSeconds(2)));
        return new S3Settings(
                parts.group(1),
                prefix(Objects.requireNonNullElse(parts.group(2), "")),
                endpoint(given.text("endpoint")),
                given.text("region"),
                given.time("timeout", Duration.ofSeconds(30)),
                given.count("parallelism", 32, 256),
                traits);
    }

    /** The text is taken as it is. What stores and proxies would change on the way is refused. */
    private static String prefix(String text) {
        String prefix = text.isEmpty() || text.endsWith("/") ? text : text + "/";
        if (Stream.of("//", "/./", "/../").anyMatch(("/" + prefix)::contains)
                || prefix.chars().anyMatch(Character::isISOControl)
                || !UTF_8.newEncoder().canEncode(prefix)
                || prefix.getBytes(UTF_8).length > MOST_PREFIX_BYTES) {
            throw new IllegalArgumentException("a prefix on S3 has up to " + MOST_PREFIX_BYTES
                    + " bytes, no control character, and no part that is empty, . or ..");
        }
        return prefix;
    }

    static @Nullable URI endpoint(@Nullable String text) {
        if (text == null) {
            return null;
        }
        String form = "an S3 endpoint has the form http://HOST:PORT or https://HOST, without credentials";
        try {
            URI uri = new URI(text.strip());
            if (!text.strip().matches("(?i)https?://[^@]+") || uri.getAuthority() == null) {
                throw new IllegalArgumentException(form);
            }
            return uri;
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(form); // Without the cause, which repeats the text.
        }
    }
}
