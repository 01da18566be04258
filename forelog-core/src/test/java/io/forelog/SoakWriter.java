package io.forelog;

import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Appends from three threads for ever, with retention and compaction. Every other record has one of 500 keys. */
final class SoakWriter {
    static final Options OPTIONS = Options.defaults()
            .withSegmentSize(1 << 20)
            .withRetentionBytes(24 << 20)
            .withBackgroundCompaction(true);

    interface Listener {
        void acknowledged(long sequence, long seed);
    }

    private SoakWriter() {}

    public static void main(String[] arguments) throws Exception {
        write(
                Forelog.open(arguments[0], OPTIONS),
                () -> !System.out.checkError(),
                (sequence, seed) -> System.out.print(sequence + " " + seed + "\n"));
    }

    static byte[] key(long seed) {
        return seed % 2 == 0 ? null : Logs.utf8("key " + Math.floorMod(seed, 1000));
    }

    static ByteBuffer value(long seed) {
        byte[] rest = Logs.value(seed, Math.floorMod(seed, 997));
        return ByteBuffer.allocate(8 + rest.length).putLong(seed).put(rest).flip();
    }

    @SuppressWarnings("ByteBufferBackingArray")
    static void write(Forelog log, BooleanSupplier goesOn, Listener listener) throws Exception {
        Logs.inParallel(3, thread -> {
            while (goesOn.getAsBoolean()) {
                long seed = ThreadLocalRandom.current().nextLong();
                LogBatch batch = new LogBatch().add(key(seed), value(seed).array());
                long sequence = thread == 0
                        ? log.appendAsync(batch).join()
                        : thread == 1 ? log.write(batch) : log.append(batch);
                log.sync();
                listener.acknowledged(sequence, seed);
                LockSupport.parkNanos(1_000_000);
            }
        });
    }
}
