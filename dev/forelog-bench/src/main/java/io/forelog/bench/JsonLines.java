package io.forelog.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** Records of 256 bytes, which come round again only after far more than any codec looks back. */
final class JsonLines {
    private static final int BYTES = 256;
    private static final int COUNT = 1 << 14;
    private static final List<String> SERVICES = List.of("checkout", "catalog", "search", "accounts");
    private static final List<String> PATHS = List.of("cart", "orders", "items", "users", "login", "payments");

    private final byte[][] values = new byte[COUNT][];
    private int next;

    private JsonLines() {}

    /** A web service's log. */
    static JsonLines events() {
        JsonLines lines = new JsonLines();
        Random random = new Random(1);
        long time = 1_700_000_000_000L;
        for (int i = 0; i < COUNT; i++) {
            time += random.nextInt(20);
            String line = String.format(
                    Locale.ROOT,
                    "{\"time\":\"%s\",\"level\":\"%s\",\"service\":\"%s\",\"host\":\"web-%d\",\"method\":\"%s\","
                            + "\"path\":\"/api/v1/%s\",\"status\":%d,\"millis\":%d,\"user\":%d,\"trace\":\"%08x\",\"message\":\"%s",
                    Instant.ofEpochMilli(time),
                    random.nextInt(20) == 0 ? "WARN" : "INFO",
                    SERVICES.get(random.nextInt(SERVICES.size())),
                    random.nextInt(8),
                    random.nextInt(4) == 0 ? "POST" : "GET",
                    PATHS.get(random.nextInt(PATHS.size())),
                    random.nextInt(20) == 0 ? 404 : 200,
                    random.nextInt(300),
                    random.nextInt(100_000),
                    random.nextInt(),
                    "the request has been served from the nearest replica, within the time that its caller allows");
            lines.values[i] = (line.substring(0, BYTES - 2) + "\"}").getBytes(US_ASCII);
        }
        return lines;
    }

    /** Random bytes, after the same first one. */
    static JsonLines noise() {
        JsonLines lines = new JsonLines();
        Random random = new Random(1);
        for (int i = 0; i < COUNT; i++) {
            lines.values[i] = new byte[BYTES];
            random.nextBytes(lines.values[i]);
            lines.values[i][0] = '{';
        }
        return lines;
    }

    byte[] next() {
        return values[next++ & (COUNT - 1)];
    }

    /** Writes and syncs that many bytes, and returns the rate in MB/s. */
    double write(Log log, long bytes) throws Exception {
        long start = System.nanoTime();
        for (long left = bytes / BYTES; left > 0; left--) {
            log.write(next());
        }
        log.sync();
        return Bench.megabytesPerSecond(bytes, start);
    }

    /** Replays a log that has that many bytes, and returns the rate in MB/s. */
    static double replay(Log log, long bytes) throws Exception {
        long start = System.nanoTime();
        long sum = log.replay();
        double rate = Bench.megabytesPerSecond(bytes, start);
        if (sum != bytes / BYTES * (BYTES + '{')) {
            throw new IllegalStateException("the replay did not see every record: its sum is " + sum);
        }
        return rate;
    }
}
