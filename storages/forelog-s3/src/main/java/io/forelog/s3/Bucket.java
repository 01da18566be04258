package io.forelog.s3;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.core.ResponseBytes;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.DeleteObjectsRequest;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Error;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/** The four requests that a log makes, with their retries and their counts. Keys are relative to the log's prefix. */
final class Bucket implements AutoCloseable {
    static final int MOST_KEYS_A_DELETE = 1000;

    /** An endpoint that has never answered is more likely mistyped than busy. */
    private static final int ATTEMPTS_AT_AN_UNKNOWN_ENDPOINT = 5;

    private enum Kind {
        GET,
        PUT,
        LIST,
        DELETE
    }

    /** An object's bytes, or a range of them. */
    @SuppressWarnings("ArrayRecordComponent")
    record Content(byte[] bytes, String etag) {}

    /**
     * The outcome of a conditional write.
     *
     * @param etag null if the condition failed
     * @param repeated whether there was an earlier attempt, which may be the very thing that made it fail
     */
    record Put(@Nullable String etag, boolean repeated) {}

    /** Gets out of a request's body, past the retries. */
    static final class BodyFailure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final IOException reason;

        BodyFailure(IOException reason) {
            super(reason.getMessage());
            this.reason = reason;
        }
    }

    private interface Attempt<T> {
        T run(boolean repeated);
    }

    private final S3Client client;
    private final boolean ownsClient;
    private final S3Settings settings;
    private final AtomicLongArray counts = new AtomicLongArray(Kind.values().length);
    private volatile boolean hasAnswered;

    Bucket(S3Client client, boolean ownsClient, S3Settings settings) {
        this.client = client;
        this.ownsClient = ownsClient;
        this.settings = settings;
    }

    /** Returns null if there is no such object, and no bytes if it still has the known tag. */
    @Nullable
    Content get(String key, @Nullable String knownEtag) throws IOException {
        return get(request(key).ifNoneMatch(knownEtag).build()).orElse(null);
    }

    /** Returns null if there is no such object, and fewer bytes where it ends. */
    @Nullable
    Content get(String key, long position, int length) throws IOException {
        return get(request(key)
                        .range("bytes=" + position + "-" + (position + length - 1))
                        .build())
                .orElse(null);
    }

    private GetObjectRequest.Builder request(String key) {
        return GetObjectRequest.builder().bucket(settings.bucket()).key(settings.prefix() + key);
    }

    private Optional<Content> get(GetObjectRequest request) throws IOException {
        return send(Kind.GET, repeated -> {
            try {
                ResponseBytes<GetObjectResponse> reply = client.getObjectAsBytes(request);
                return Optional.of(
                        new Content(reply.asByteArrayUnsafe(), reply.response().eTag()));
            } catch (S3Exception e) {
                if (isMissingKey(e)) {
                    return Optional.empty();
                } else if (e.statusCode() == 304 || e.statusCode() == 416) {
                    return Optional.of(new Content(new byte[0], Objects.requireNonNullElse(request.ifNoneMatch(), "")));
                }
                throw e;
            }
        });
    }

    private static boolean isMissingKey(S3Exception reply) {
        return reply.statusCode() == 404 && S3Errors.code(reply).equals("NoSuchKey");
    }

    /** Writes an object if it has that tag; or with null, if there is none. */
    Put put(String key, @Nullable String expectedEtag, byte[] bytes) throws IOException {
        return put(key, expectedEtag, () -> new ByteArrayInputStream(bytes), bytes.length);
    }

    Put put(String key, @Nullable String expectedEtag, ContentStreamProvider body, long length) throws IOException {
        PutObjectRequest request = PutObjectRequest.builder()
                .bucket(settings.bucket())
                .key(settings.prefix() + key)
                .ifMatch(expectedEtag)
                .ifNoneMatch(expectedEtag == null ? "*" : null)
                .build();
        return send(Kind.PUT, repeated -> {
            try {
                RequestBody content = RequestBody.fromContentProvider(body, length, "application/octet-stream");
                return new Put(
                        Objects.requireNonNullElse(
                                client.putObject(request, content).eTag(), "\"0\""),
                        repeated);
            } catch (S3Exception e) {
                if (e.statusCode() == 412 || isMissingKey(e)) {
                    // A caller's client may have retries of its own.
                    return new Put(null, repeated || Objects.requireNonNullElse(e.numAttempts(), 2) > 1);
                }
                throw e;
            }
        });
    }

    /** Returns the sizes of the objects in a folder, by the rest of their keys. Pages may be short, empty or unsorted. */
    NavigableMap<String, Long> list(String folder) throws IOException {
        NavigableMap<String, Long> sizes = new TreeMap<>();
        list(folder, sizes::put);
        return sizes;
    }

    void list(String folder, BiConsumer<String, Long> each) throws IOException {
        list(folder, null, each);
    }

    /** May leave out the keys in the folder that sort before {@code from}. */
    void list(String folder, @Nullable String from, BiConsumer<String, Long> each) throws IOException {
        boolean sorts = !settings.bucket().endsWith("--x-s3"); // A directory bucket does not.
        String prefix = settings.prefix() + folder;
        String token = null;
        do {
            ListObjectsV2Request request = ListObjectsV2Request.builder()
                    .bucket(settings.bucket())
                    .prefix(prefix)
                    .startAfter(from != null && sorts && token == null ? prefix + from : null)
                    .continuationToken(token)
                    .build();
            ListObjectsV2Response page = send(Kind.LIST, repeated -> client.listObjectsV2(request));
            for (S3Object object : page.contents()) {
                each.accept(object.key().substring(prefix.length()), object.size());
            }
            boolean more = Objects.requireNonNullElse(page.isTruncated(), false);
            token = more ? page.nextContinuationToken() : null;
            if (more && (token == null || token.equals(request.continuationToken()))) {
                throw new IOException("the store cut a listing short, and did not say where it goes on");
            }
        } while (token != null);
    }

    /** Deletes up to {@link #MOST_KEYS_A_DELETE} objects. */
    void delete(List<String> keys) throws IOException {
        List<String> left =
                new ArrayList<>(keys.stream().map(settings.prefix()::concat).toList());
        send(Kind.DELETE, repeated -> {
            List<ObjectIdentifier> objects = left.stream()
                    .map(key -> ObjectIdentifier.builder().key(key).build())
                    .toList();
            DeleteObjectsRequest request = DeleteObjectsRequest.builder()
                    .bucket(settings.bucket())
                    .delete(all -> all.objects(objects).quiet(true))
                    .build();
            // The request succeeds even if none of its keys was deleted.
            List<S3Error> errors = client.deleteObjects(request).errors().stream()
                    .filter(error -> !"NoSuchKey".equals(error.code()))
                    .toList();
            if (errors.isEmpty()) {
                return true;
            }
            left.clear();
            errors.forEach(error -> left.add(error.key()));
            String code = String.valueOf(errors.get(0).code());
            throw S3Exception.builder()
                    .statusCode(code.equals("AccessDenied") ? 403 : 200)
                    .awsErrorDetails(AwsErrorDetails.builder().errorCode(code).build())
                    .build();
        });
    }

    @SuppressWarnings("EnumOrdinal")
    private <T> T send(Kind kind, Attempt<T> attempt) throws IOException {
        try (Retry retry = new Retry(settings.timeout())) {
            while (true) {
                counts.incrementAndGet(kind.ordinal());
                try {
                    T result = attempt.run(retry.failures() > 0);
                    hasAnswered = true;
                    return result;
                } catch (SdkException | UncheckedIOException | BodyFailure e) {
                    BodyFailure ours = S3Errors.cause(e, BodyFailure.class);
                    if (ours != null) {
                        throw ours.reason;
                    }
                    boolean mistyped = !hasAnswered
                            && S3Errors.isUnreachable(e)
                            && retry.failures() + 1 >= ATTEMPTS_AT_AN_UNKNOWN_ENDPOINT;
                    if (mistyped || !S3Errors.isPassing(e) || !retry.again()) {
                        throw S3Errors.explain(settings.bucket(), e);
                    }
                }
            }
        }
    }

    @SuppressWarnings("EnumOrdinal")
    Map<String, Long> requests() {
        Map<String, Long> byKind = new HashMap<>();
        for (Kind kind : Kind.values()) {
            byKind.put(kind.name(), counts.get(kind.ordinal()));
        }
        return byKind;
    }

    @Override
    public void close() {
        if (ownsClient) {
            client.close();
        }
    }
}
