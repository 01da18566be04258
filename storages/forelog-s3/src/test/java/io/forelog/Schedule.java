package io.forelog;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;

/**
 * Runs actors on threads of their own, but only one at a time, and lets a seed decide at each step who goes on. An actor
 * tends to keep its turn, so the others stay paused for long.
 */
final class Schedule {
    interface Actor {
        void run() throws Exception;
    }

    private final Random random;
    private final int oddsOfSwitching;
    private final List<Semaphore> turns = new ArrayList<>();
    private final Semaphore ended = new Semaphore(0);
    // These belong to whoever has the turn.
    private Semaphore current;
    private Throwable failure;

    Schedule(Random random) {
        this.random = random;
        this.oddsOfSwitching = 2 << random.nextInt(6);
    }

    /** Returns the first failure, or null. */
    Throwable run(Executor threads, List<Actor> actors) {
        for (Actor actor : actors) {
            Semaphore turn = new Semaphore(0);
            turns.add(turn);
            threads.execute(() -> act(actor, turn));
        }
        passOn();
        ended.acquireUninterruptibly();
        return failure;
    }

    private void act(Actor actor, Semaphore turn) {
        turn.acquireUninterruptibly();
        try {
            actor.run();
        } catch (Exception | Error e) {
            failure = failure == null ? e : failure;
        }
        turns.remove(turn);
        passOn();
    }

    /** A place at which the calling actor may be paused. */
    void step() {
        if (random.nextInt(oddsOfSwitching) == 0) {
            pause();
        }
    }

    void pause() {
        Semaphore own = current;
        passOn();
        own.acquireUninterruptibly();
    }

    private void passOn() {
        current = turns.isEmpty() ? ended : turns.get(random.nextInt(turns.size()));
        current.release();
    }
}
