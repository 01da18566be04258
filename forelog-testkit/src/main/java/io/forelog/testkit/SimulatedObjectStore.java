package io.forelog.testkit;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Exception;

/**
 * A seeded bucket in memory, behind the AWS SDK's own interface, whose network a test controls. It needs the SDK on the
 * class path. Any thread may call any method.
 *
 * <pre>{@code
 * SimulatedObjectStore store = new SimulatedObjectStore(seed);
 * S3Client client = store.client(request -> random.nextInt(10) == 0 ? Fate.REPLY_LOST : Fate.ANSWERED);
 * Forelog log = Forelog.open("s3://any/log", Options.defaults().withProperty("s3.client", client));
 * }</pre>
 *
 * <p>It has PutObject and GetObject with their conditions and ranges, ListObjectsV2 and DeleteObjects.
 */
public final class SimulatedObjectStore {
    /** The kinds of request. */
    public enum Kind {
        /** GetObject. */
        GET,
        /** PutObject. */
        PUT,
        /** ListObjectsV2, for one page. */
        LIST,
        /** DeleteObjects. */
        DELETE
    }

    /** What becomes of a request. */
    public enum Fate {
        /** It takes effect, and is answered. */
        ANSWERED,
        /** It times out, and never arrives. */
        LOST,
        /** It takes effect, and times out. */
        REPLY_LOST,
        /** It times out, and takes effect when {@link #deliverDelayed} picks it. */
        DELAYED,
        /** It gets HTTP 409. */
        CONFLICT,
        /** It takes effect, and gets HTTP 500. */
        INTERNAL_ERROR,
        /** It gets HTTP 503. */
        SLOW_DOWN
    }

    /** Ways in which real stores differ from the ideal. */
    public enum Quirk {
        /** Pages of a listing are short or empty at random, and in no order. */
        RAGGED_LISTINGS,
        /** A delete succeeds as a whole, and reports errors for some of its keys. */
        PARTIAL_DELETES,
        /** {@code If-Match} passes if there is no such object. */
        MATCHES_MISSING_OBJECTS,
        /** A write passes whatever its {@code If-Match}. */
        IGNORES_IF_MATCH,
        /** A write passes whatever its {@code If-None-Match}. */
        IGNORES_IF_NONE_MATCH,
        /** {@code If-Match} passes only without the quotes around the tag, as on Ceph. */
        MATCHES_BARE_ETAGS_ONLY
    }

    /**
     * One request.
     *
     * @param kind what it does
     * @param key its key; for a listing the prefix, and for a delete the first key
     */
    public record Request(Kind kind, String key) {}

    /** One client's way to the store. Its methods run on the thread of the request, and may block it. */
    @FunctionalInterface
    public interface Network {
        /**
         * Sees a request before it arrives.
         *
         * @param request the request
         * @return what becomes of it
         */
        Fate send(Request request);

        /**
         * Sees a request before its client learns the outcome.
         *
         * @param request the request
         */
        default void reply(Request request) {}
    }

    private final StoredObjects objects;
    // Guarded by this.
    private final Random random;
    private final List<Supplier<?>> delayed = new ArrayList<>();

    /**
     * Creates an empty bucket.
     *
     * @param seed decides all that is random
     * @param quirks how it differs from the ideal
     */
    public SimulatedObjectStore(long seed, Quirk... quirks) {
        this.random = new Random(seed);
        this.objects = new StoredObjects(new Random(~seed), Set.copyOf(List.of(quirks)));
    }

    /** {@return a client whose requests are all answered} */
    public S3Client client() {
        return client(request -> Fate.ANSWERED);
    }

    /**
     * {@return a client whose requests go through that network}
     *
     * @param network what becomes of each request
     */
    public S3Client client(Network network) {
        return new SimulatedClient(objects, network, this::delay);
    }

    private synchronized void delay(Supplier<?> effect) {
        delayed.add(effect);
    }

    /**
     * Lets one delayed request arrive, picked at random, so they are reordered.
     *
     * @return false if there was none
     */
    public synchronized boolean deliverDelayed() {
        if (delayed.isEmpty()) {
            return false;
        }
        try {
            Object unused = delayed.remove(random.nextInt(delayed.size())).get();
        } catch (S3Exception e) {
            // No one is waiting for the answer.
        }
        return true;
    }

    /** {@return a copy of all objects, by key} */
    public NavigableMap<String, byte[]> objects() {
        return objects.copy();
    }

    /**
     * Sets or removes an object behind all clients' backs.
     *
     * @param key its key
     * @param bytes its content, or null to remove it
     */
    public void set(String key, byte @Nullable [] bytes) {
        objects.set(key, bytes);
    }
}
