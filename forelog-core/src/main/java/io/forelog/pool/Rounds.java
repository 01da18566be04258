package io.forelog.pool;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * Runs the quick tests of all logs one after the other, again and again, so that they share one wake-up. A test that hangs
 * keeps its thread, and the next round goes on without it. No timer runs while there are no tests.
 */
final class Rounds {
    private static final long PERIOD_MILLIS = 20;

    private record Test(BooleanSupplier goesOn, AtomicBoolean running) {}

    private final Executor pool;
    private final ScheduledExecutorService timer;
    private final Queue<Test> tests = new ConcurrentLinkedQueue<>();

    // Guarded by this.
    private boolean ticking;

    Rounds(Executor pool, ScheduledExecutorService timer) {
        this.pool = pool;
        this.timer = timer;
    }

    synchronized void add(BooleanSupplier goesOn) {
        if (!ticking) {
            scheduleTick();
        }
        tests.add(new Test(goesOn, new AtomicBoolean()));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // If a tick fails, the next test that is added starts another.
    private void scheduleTick() {
        timer.schedule(this::tick, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
        ticking = true;
    }

    private synchronized void tick() {
        ticking = false;
        if (!tests.isEmpty()) {
            scheduleTick();
            pool.execute(this::round);
        }
    }

    private void round() {
        for (var each = tests.iterator(); each.hasNext(); ) {
            Test test = each.next();
            if (test.running.compareAndSet(false, true)) {
                if (test.goesOn.getAsBoolean()) {
                    test.running.set(false);
                } else {
                    each.remove();
                }
            }
        }
    }
}
