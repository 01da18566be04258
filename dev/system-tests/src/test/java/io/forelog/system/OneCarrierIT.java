package io.forelog.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Forelog;
import io.forelog.WritableLog;
import io.forelog.streams.SharedLog;
import io.forelog.testkit.SimulatedDisk;
import io.forelog.testkit.SimulatedDisk.Operation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Virtual threads on one carrier, as in a container with one core. There, nothing else runs while one of them syncs a file. */
class OneCarrierIT {
    private static final int THREADS = 32;
    private static final int APPENDS = 50;

    @ParameterizedTest
    @CsvSource({"plain, append, 0", "plain, join, 0", "stream, append, 0", "plain, append, 2", "stream, join, 2"})
    void appendsShareSyncsAndSlowOnesLeaveTheCarrierFree(String kind, String call, String syncMillis) throws Exception {
        VirtualJvm.run(OneCarrierIT.class, "-XX:ActiveProcessorCount=1", kind, call, syncMillis);
    }

    public static void main(String[] arguments) throws Exception {
        long syncNanos = TimeUnit.MILLISECONDS.toNanos(Long.parseLong(arguments[2]));
        SimulatedDisk disk = new SimulatedDisk(1);
        AtomicInteger syncs = new AtomicInteger();
        AtomicInteger onTheCarrier = new AtomicInteger();
        try (Forelog plain = Forelog.open(disk.path("/plain"));
                SharedLog shared = SharedLog.open(disk.path("/shared"))) {
            WritableLog log = arguments[0].equals("plain") ? plain : shared.stream("a");
            Callable<Long> append = arguments[1].equals("join")
                    ? () -> log.appendAsync(new byte[1]).join()
                    : () -> log.append(new byte[1]);
            // Until the code is compiled, every flush is a slow one.
            appendInACrowd(append, syncNanos == 0 ? 40 * APPENDS : 1);
            disk.intercept((operation, path, bytes) -> {
                if (operation == Operation.SYNC) {
                    syncs.incrementAndGet();
                    if (Thread.currentThread().toString().startsWith("VirtualThread")) {
                        onTheCarrier.incrementAndGet();
                    }
                    // Like a system call, and unlike a sleep, this keeps the carrier.
                    for (long start = System.nanoTime(); System.nanoTime() - start < syncNanos; ) {
                        Thread.onSpinWait();
                    }
                }
            });
            long before = log.nextSequence();
            appendInACrowd(append, APPENDS);

            assertThat(log.nextSequence() - before).isEqualTo(THREADS * APPENDS);
            assertThat(syncs.get()).isLessThan(THREADS * APPENDS / 4);
            if (syncNanos > 0) {
                assertThat(onTheCarrier.get())
                        .as("the first shows that they are slow")
                        .isLessThan(APPENDS / 4);
            }
        }
    }

    private static void appendInACrowd(Callable<Long> append, int each) throws Exception {
        ExecutorService pool = VirtualJvm.newPool();
        List<Future<?>> threads = new ArrayList<>();
        for (int thread = 0; thread < THREADS; thread++) {
            threads.add(pool.submit(() -> {
                for (int i = 0; i < each; i++) {
                    append.call();
                }
                return null;
            }));
        }
        for (Future<?> thread : threads) {
            thread.get(1, TimeUnit.MINUTES);
        }
    }
}
