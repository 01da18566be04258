package io.forelog.s3;

import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.profiles.ProfileFileSystemSetting;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.AwsProfileRegionProvider;
import software.amazon.awssdk.regions.providers.AwsRegionProviderChain;
import software.amazon.awssdk.regions.providers.SystemSettingsRegionProvider;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** Builds a client from the SDK's usual settings. */
final class Clients {
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(10);

    private Clients() {}

    static S3Client build(S3Settings settings) throws IOException {
        // Short enough for a request that hangs to be tried again within the deadline.
        Duration silence = Collections.max(List.of(
                Duration.ofSeconds(1),
                Collections.min(List.of(LONGEST_SILENCE, settings.timeout().dividedBy(2)))));
        try {
            URI endpoint = settings.endpoint() == null ? S3Settings.endpoint(usualEndpoint()) : settings.endpoint();
            S3ClientBuilder builder = S3Client.builder()
                    .httpClientBuilder(Apache5HttpClient.builder()
                            .maxConnections(settings.parallelism() + 4 * S3Settings.MOST_IN_FLIGHT)
                            .expectContinueEnabled(false) // It would cost each flush a second round trip.
                            .connectionTimeout(silence)
                            .socketTimeout(silence))
                    .overrideConfiguration(own -> own.retryStrategy(AwsRetryStrategy.doNotRetry()));
            if (endpoint != null) {
                builder.endpointOverride(endpoint).forcePathStyle(true).region(regionOfOtherStore());
            }
            if (settings.region() != null) {
                builder.region(Region.of(settings.region()));
            }
            return builder.build();
        } catch (SdkException e) {
            throw S3Errors.explain(settings.bucket(), e);
        }
    }

    private static @Nullable String usualEndpoint() {
        return Stream.<Supplier<@Nullable String>>of(
                        () -> System.getProperty("aws.endpointUrlS3"),
                        () -> System.getProperty("aws.endpointUrl"),
                        () -> System.getenv("AWS_ENDPOINT_URL_S3"),
                        () -> System.getenv("AWS_ENDPOINT_URL"),
                        Clients::profileEndpoint)
                .map(Supplier::get)
                .filter(text -> text != null && !text.isBlank())
                .findFirst()
                .orElse(null);
    }

    private static @Nullable String profileEndpoint() {
        ProfileFile file = ProfileFile.defaultProfileFile();
        return file.profile(ProfileFileSystemSetting.AWS_PROFILE.getStringValueOrThrow())
                .flatMap(profile -> profile.property("services")
                        .flatMap(name -> file.getSection("services", name))
                        .flatMap(services -> services.property("s3.endpoint_url"))
                        .or(() -> profile.property("endpoint_url")))
                .orElse(null);
    }

    /** Other stores seldom have regions, and the machine's own would say nothing about them. */
    private static Region regionOfOtherStore() {
        try {
            return new AwsRegionProviderChain(new SystemSettingsRegionProvider(), new AwsProfileRegionProvider())
                    .getRegion();
        } catch (SdkClientException e) {
            return Region.US_EAST_1;
        }
    }
}
