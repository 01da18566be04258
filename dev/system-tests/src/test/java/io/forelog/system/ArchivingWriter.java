package io.forelog.system;

import io.forelog.Archive;
import io.forelog.Forelog;
import io.forelog.Options;
import io.forelog.servers.S3Server;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.SplittableRandom;

/** Goes on from an archive, appends until it is killed, and now and then prints an end that the archive has confirmed. */
final class ArchivingWriter {
    private ArchivingWriter() {}

    /** It says which life wrote it, since a restore uses the sequences of lost records again. */
    static byte[] value(long sequence, int life) {
        byte[] value = new byte[256];
        new SplittableRandom(sequence).nextBytes(value);
        return ByteBuffer.wrap(value).putLong(sequence).putInt(life).array();
    }

    public static void main(String[] arguments) throws IOException {
        S3Server.useCredentials();
        int life = Integer.parseInt(arguments[2]);
        Options options = Options.defaults()
                .withArchive(Archive.at(arguments[1]).withRestore(true).withDelay(Duration.ofMillis(20)));
        try (Forelog log = Forelog.open(arguments[0], options)) {
            System.out.println(log.nextSequence());
            for (long sequence = log.nextSequence(); ; sequence++) {
                log.append(value(sequence, life));
                if (sequence % 300 == 0 && log.awaitArchived(sequence + 1, Duration.ofMinutes(1))) {
                    System.out.println(sequence + 1);
                }
            }
        }
    }
}
