package io.forelog.s3;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.exception.SdkException;

/** Sends the requests of one connection: counts them, tries them again, and decides when to give up. Thread-safe. */
final class Requests {
    enum Kind {
        GET,
        PUT,
        LIST,
        DELETE
    }

    interface Attempt<T> {
        T run(AwsRequestOverrideConfiguration deadline, boolean repeated);
    }

    /** Gets out of a request's body, past the retries. */
    static final class BodyFailure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final IOException reason;

        BodyFailure(IOException reason) {
            super(reason.getMessage());
            this.reason = reason;
        }
    }

    /** An endpoint that has never answered is more likely mistyped than busy. */
    private static final int ATTEMPTS_AT_AN_UNKNOWN_ENDPOINT = 5;

    private static final long OUTAGE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final S3Settings settings;
    private final long leastBytesASecond;
    private final AtomicLongArray counts = new AtomicLongArray(Kind.values().length);
    private final AtomicBoolean inOutage = new AtomicBoolean();
    private volatile boolean hasAnswered;
    private volatile @Nullable Long closingSince;
    private volatile boolean givenUp;

    /** A client of our own has a {@link StallGuard}, so there the deadline need only end a transfer that trickles. */
    Requests(S3Settings settings, boolean ownsClient) {
        this.settings = settings;
        this.leastBytesASecond = ownsClient ? 16 << 10 : 1 << 20;
    }

    /** Sends a request that moves up to about that many bytes. */
    @SuppressWarnings("EnumOrdinal")
    <T> T send(Kind kind, long bytes, Attempt<T> attempt) throws IOException {
        try (Retry retry = new Retry()) {
            while (!givenUp) {
                counts.incrementAndGet(kind.ordinal());
                try {
                    T result = attempt.run(deadline(bytes, retry.failures()), retry.failures() > 0);
                    answered();
                    return result;
                } catch (SdkException | UncheckedIOException | BodyFailure e) {
                    BodyFailure ours = S3Errors.cause(e, BodyFailure.class);
                    if (ours != null) {
                        throw ours.reason;
                    }
                    awaitNextAttempt(retry, e);
                }
            }
        }
        throw new IOException("the log is closing, and no longer waits for the store");
    }

    private AwsRequestOverrideConfiguration deadline(long bytes, int failures) {
        Duration usual = settings.silence().multipliedBy(3).plusMillis(1000 * bytes / leastBytesASecond);
        return AwsRequestOverrideConfiguration.builder()
                .apiCallTimeout(closingSince == null ? usual.multipliedBy(1L << Math.min(failures, 2)) : usual)
                .build();
    }

    private void answered() {
        hasAnswered = true;
        if (inOutage.get() && inOutage.getAndSet(false)) {
            System.getLogger("io.forelog").log(System.Logger.Level.INFO, settings.name() + ": the store answers again");
        }
    }

    private void awaitNextAttempt(Retry retry, RuntimeException error) throws IOException {
        boolean mistyped = !hasAnswered
                && S3Errors.isUnreachable(error)
                && retry.failures() + 1 >= ATTEMPTS_AT_AN_UNKNOWN_ENDPOINT;
        if (mistyped || !(S3Errors.isPassing(error) || (hasAnswered && S3Errors.lacksCredentials(error)))) {
            throw S3Errors.explain(settings.bucket(), error);
        }
        if (!retry.again(nanosLeft(retry))) {
            // Or closing would wait as long again for each of its requests.
            if (closingSince != null) {
                givenUp = true;
            }
            throw S3Errors.explain(settings.bucket(), error);
        }
        if (retry.nanosSoFar() >= OUTAGE_NANOS && !inOutage.getAndSet(true)) {
            String cause = S3Errors.explain(settings.bucket(), error).getMessage();
            System.getLogger("io.forelog")
                    .log(
                            System.Logger.Level.WARNING,
                            settings.name() + ": " + cause + ". The log waits, and goes on trying");
        }
    }

    private long nanosLeft(Retry retry) {
        Duration timeout = settings.timeout();
        Long since = closingSince;
        if (timeout != null) {
            return timeout.toNanos() - retry.nanosSoFar();
        }
        return since == null
                ? Long.MAX_VALUE
                : settings.closeTimeout().toNanos() - Math.min(retry.nanosSoFar(), System.nanoTime() - since);
    }

    void beginClosing() {
        closingSince = System.nanoTime();
    }

    /** Ends all requests after their present attempt. */
    void giveUp() {
        givenUp = true;
    }

    @SuppressWarnings("EnumOrdinal")
    Map<String, Long> counts() {
        Map<String, Long> byKind = new HashMap<>();
        for (Kind kind : Kind.values()) {
            byKind.put(kind.name(), counts.get(kind.ordinal()));
        }
        return byKind;
    }
}
