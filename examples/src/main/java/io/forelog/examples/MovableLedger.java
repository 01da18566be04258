package io.forelog.examples;

import static java.util.Objects.requireNonNull;

import io.forelog.Archive;
import io.forelog.Forelog;
import io.forelog.LogReader;
import io.forelog.Options;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * A service on a small ring that outlives its machine. It starts in the same way everywhere: on its own disk it goes on from
 * there, and on an empty one from its archive.
 */
public final class MovableLedger implements Closeable {
    private final Forelog log;
    private long balance;

    private MovableLedger(Forelog log) {
        this.log = log;
    }

    /** The disk is a file's path, and the archive a location such as {@code s3://bucket/ledger}. */
    public static MovableLedger open(String disk, String archive) throws IOException {
        Options options = Options.defaults()
                .withArchive(Archive.at(archive).withRestore(true))
                .withFullWait(Duration.ofSeconds(30));
        MovableLedger ledger = new MovableLedger(Forelog.open("ring:" + disk + "?capacity=4MiB", options));
        // The ring has only the last entries. The reader takes the others from the archive.
        try (LogReader reader = ledger.log.reader(ledger.log.firstSequence())) {
            while (reader.next()) {
                ledger.balance += requireNonNull(reader.value()).getLong();
            }
        } catch (IOException e) {
            try (ledger) {
                throw e;
            }
        }
        return ledger;
    }

    /** Returns at the speed of the disk. The entry survives a crash, and about a second later the loss of the machine. */
    public synchronized void book(long amount) throws IOException {
        log.append(ByteBuffer.allocate(Long.BYTES).putLong(0, amount));
        balance += amount;
    }

    /** For what others will act on: returns once all entries so far survive the loss of the machine. */
    public void settle() throws IOException {
        if (!log.awaitArchived(log.nextSequence(), Duration.ofSeconds(30))) {
            throw new IOException("the entries are booked, but not archived yet");
        }
    }

    public synchronized long balance() {
        return balance;
    }

    @Override
    public void close() throws IOException {
        log.close();
    }

    /** Books entries, and prints the balance whenever a hundred more are settled, until it is stopped. The argument is a directory. */
    public static void main(String[] arguments) throws IOException {
        try (MovableLedger ledger = open(arguments[0] + "/disk", arguments[0] + "/archive")) {
            while (true) {
                for (int i = 0; i < 100; i++) {
                    ledger.book(1);
                }
                ledger.settle();
                System.out.println(ledger.balance());
            }
        }
    }
}
