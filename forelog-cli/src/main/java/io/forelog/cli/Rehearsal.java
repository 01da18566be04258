package io.forelog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.forelog.cli.output.Interruption;
import io.forelog.cli.output.StandardStreams;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Runs the usual commands once, so that the script {@code forelog} learns which classes to archive. The script gives it an empty
 * directory, and an environment without the user's settings.
 */
final class Rehearsal {
    /** Just enough of an S3 bucket for one small log. Only the server's one thread uses it. */
    private final Map<String, byte[]> objects = new TreeMap<>();

    private Rehearsal() {}

    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[0]);
        use(directory.resolve("log").toString());

        String keys = directory.resolve("keys").toString();
        String packed = directory.resolve("packed").toString();
        run("keygen", keys);
        run("append", packed, "--key-file", keys, "--compression", "deflate", "--ack");
        run("read", packed, "--key-file", keys, "--format", "jsonl", "--cursor", "c");
        run("info", packed, "--key-file", keys, "--json");
        run("--help");

        HttpServer server =
                HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
        server.createContext("/", new Rehearsal()::answer);
        server.start();
        try {
            String absent = directory.resolve("absent").toString();
            Map.of(
                            "aws.endpointUrlS3",
                                    "http://127.0.0.1:" + server.getAddress().getPort(),
                            "aws.region", "us-east-1",
                            "aws.accessKeyId", "none",
                            "aws.secretAccessKey", "none",
                            "aws.disableEc2Metadata", "true",
                            "aws.configFile", absent,
                            "aws.sharedCredentialsFile", absent)
                    .forEach(System::setProperty);
            use("s3://bucket/log");
        } finally {
            server.stop(0);
        }
    }

    private static void use(String log) {
        run("append", log);
        run("append", log);
        run("read", log);
        run("info", log);
        run("verify", log);
    }

    private static void run(String... arguments) {
        StandardStreams streams = new StandardStreams(
                new ByteArrayInputStream("record\n".getBytes(UTF_8)),
                OutputStream.nullOutputStream(),
                StandardStreams.system().err(),
                false,
                false);
        if (Main.run(streams, new Interruption(streams), arguments) != 0) {
            throw new IllegalStateException(String.join(" ", arguments) + " failed");
        }
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            String key = exchange.getRequestURI().getPath().replaceFirst("/bucket/?", "");
            byte[] object = objects.get(key);
            String tag = object == null ? "" : tag(object);
            String wanted = exchange.getRequestHeaders().getFirst("If-Match");
            byte[] body = exchange.getRequestBody().readAllBytes();
            if (key.isEmpty()) {
                send(exchange, 200, listing(exchange.getRequestURI().getQuery()));
            } else if (!exchange.getRequestMethod().equals("PUT")) {
                get(exchange, object);
            } else if (wanted == null
                    ? object != null && exchange.getRequestHeaders().containsKey("If-None-Match")
                    : !wanted.equals(tag)) {
                send(exchange, 412, error("PreconditionFailed"));
            } else {
                objects.put(key, body);
                exchange.getResponseHeaders().set("ETag", tag(body));
                send(exchange, 200, new byte[0]);
            }
        }
    }

    private static void get(HttpExchange exchange, byte @Nullable [] object) throws IOException {
        if (object == null) {
            send(exchange, 404, error("NoSuchKey"));
            return;
        }
        exchange.getResponseHeaders().set("ETag", tag(object));
        String range = exchange.getRequestHeaders().getFirst("Range");
        if (range == null) {
            send(exchange, 200, object);
            return;
        }
        String[] bounds = range.split("[=-]", -1);
        int from = Integer.parseInt(bounds[1]);
        int to = (int) Math.min(object.length, Long.parseLong(bounds[2]) + 1);
        exchange.getResponseHeaders().set("Content-Range", "bytes " + from + "-" + (to - 1) + "/" + object.length);
        send(exchange, 206, Arrays.copyOfRange(object, from, to));
    }

    private byte[] listing(String query) {
        String prefix = query.replaceFirst(".*prefix=([^&]*).*", "$1");
        return objects.entrySet().stream()
                .filter(object -> object.getKey().startsWith(prefix))
                .map(object -> "<Contents><Key>" + object.getKey() + "</Key><Size>" + object.getValue().length
                        + "</Size><ETag>" + tag(object.getValue())
                        + "</ETag><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>")
                .collect(Collectors.joining("", "<ListBucketResult>", "</ListBucketResult>"))
                .getBytes(UTF_8);
    }

    private static String tag(byte[] object) {
        return "\"" + UUID.nameUUIDFromBytes(object) + "\"";
    }

    private static byte[] error(String code) {
        return ("<Error><Code>" + code + "</Code></Error>").getBytes(UTF_8);
    }

    private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
        exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
    }
}
