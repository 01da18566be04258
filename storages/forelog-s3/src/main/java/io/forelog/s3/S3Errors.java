package io.forelog.s3;

import io.forelog.storage.StorageException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.AbortedException;
import software.amazon.awssdk.core.exception.ApiCallAttemptTimeoutException;
import software.amazon.awssdk.core.exception.ApiCallTimeoutException;
import software.amazon.awssdk.core.exception.RetryableException;

/** Says what an error of the SDK means. */
final class S3Errors {
    private static final Set<Integer> PASSING_STATUSES = Set.of(408, 409, 429, 500, 502, 503, 504);
    private static final Set<String> PASSING_CODES = Set.of(
            "RequestTimeout",
            "InternalError",
            "SlowDown",
            "ServiceUnavailable",
            "OperationAborted",
            "BadDigest",
            "IncompleteBody",
            // The next attempt asks for credentials again, and the SDK has set its clock by the reply.
            "ExpiredToken",
            "TokenRefreshRequired",
            "RequestTimeTooSkewed",
            "RequestExpired");
    private static final Set<String> CREDENTIAL_CODES = Set.of(
            "InvalidAccessKeyId",
            "SignatureDoesNotMatch",
            "ExpiredToken",
            "InvalidToken",
            "AuthorizationHeaderMalformed");

    /** The SDK's chain lists what each of its providers has said. */
    private static final Pattern WEB_IDENTITY = Pattern.compile(
            "WebIdentityTokenFileCredentialsProvider\\(\\): (?!Either the environment)(.*?)(, \\w+Provider\\(|]?$)");

    private S3Errors() {}

    static boolean lacksCredentials(RuntimeException error) {
        return String.valueOf(error.getMessage()).startsWith("Unable to load credentials");
    }

    /** Whether the same request may well succeed later. */
    static boolean isPassing(RuntimeException error) {
        if (error instanceof AwsServiceException reply) {
            return PASSING_STATUSES.contains(reply.statusCode()) || isPassing(code(reply));
        }
        return error instanceof AbortedException
                || error instanceof ApiCallAttemptTimeoutException
                || error instanceof ApiCallTimeoutException
                || error instanceof RetryableException
                || (cause(error, IOException.class) != null && cause(error, CertificateException.class) == null);
    }

    static boolean isPassing(String code) {
        return PASSING_CODES.contains(code);
    }

    /** Whether the request never got to the store. */
    static boolean isUnreachable(RuntimeException error) {
        return cause(error, ConnectException.class) != null
                || cause(error, UnknownHostException.class) != null
                || cause(error, NoRouteToHostException.class) != null;
    }

    static String code(AwsServiceException reply) {
        return reply.awsErrorDetails() == null
                ? ""
                : Objects.requireNonNullElse(reply.awsErrorDetails().errorCode(), "");
    }

    /** One line. A store's own text is left out, here and as a cause, since it can repeat the request's credentials. */
    static IOException explain(String bucket, RuntimeException error) {
        if (error instanceof AwsServiceException reply) {
            String code = code(reply).replaceAll("[^A-Za-z0-9.]", "");
            String detail = " (" + (code.isEmpty() ? "" : code + ", ") + "HTTP " + reply.statusCode() + ")";
            if (reply.statusCode() == 507 || code.contains("Quota")) {
                return new StorageException(StorageException.Reason.FULL, "the store is full" + detail, null);
            }
            return new IOException(meaning(bucket, code, reply.statusCode()) + detail);
        }
        String message = String.valueOf(error.getMessage());
        Matcher webIdentity = WEB_IDENTITY.matcher(message.replace('\n', ' '));
        if (lacksCredentials(error) && webIdentity.find()) {
            return new IOException("the web identity gave no AWS credentials: " + webIdentity.group(1));
        }
        if (lacksCredentials(error)) {
            return new IOException(
                    "no AWS credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE");
        }
        if (message.startsWith("Unable to load region")) {
            return new IOException("no AWS region was found. Set AWS_REGION");
        }
        if (error instanceof ApiCallTimeoutException) {
            return new IOException("the S3 endpoint has not answered in time", error);
        }
        IOException network = cause(error, IOException.class);
        String line = (network == null ? message : String.valueOf(network.getMessage()))
                .lines()
                .findFirst()
                .orElse("");
        return new IOException(
                (network == null ? "the S3 client failed: " : "the S3 endpoint cannot be reached: ") + line, error);
    }

    private static String meaning(String bucket, String code, int status) {
        if (code.equals("NoSuchBucket")) {
            return "there is no bucket " + bucket;
        } else if (code.equals("RequestTimeTooSkewed")) {
            return "this machine's clock is too far from the store's";
        } else if (code.startsWith("KMS")) {
            return "the store cannot use the KMS key";
        } else if (code.equals("InvalidStorageClass")) {
            return "the store does not have that storage class";
        } else if (CREDENTIAL_CODES.contains(code)) {
            return "the store rejects the credentials, or the region that they were used for";
        }
        return switch (status) {
            case 301, 307 -> "the bucket " + bucket + " is in another region. Set AWS_REGION";
            case 401, 403 -> "access to the bucket " + bucket + " is denied. Check the credentials and their policy";
            case 501 ->
                "the store does not implement a request that a log needs, such as a conditional write or server-side encryption";
            default -> "the store turned a request down";
        };
    }

    static <T extends Throwable> @Nullable T cause(Throwable error, Class<T> type) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (type.isInstance(cause)) {
                return type.cast(cause);
            }
        }
        return null;
    }
}
