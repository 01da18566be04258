package io.forelog.pool;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lets only so many tasks have a thread at a time; the others wait in line. A task that takes long gives up its place and
 * keeps its thread, so a log whose storage has stalled holds the others up for a moment at most. The line is as bounded as each
 * log's own tasks are. Thread-safe.
 */
final class Gate {
    /** The time between two calls of {@link #age}. */
    static final long PATIENCE_MILLIS = 100;

    /** How many of those a task outlasts before it counts as long, while others end. A busy disk gains nothing from more threads. */
    static final int AGES_BESIDE_PROGRESS = 20;

    /** One thread's turn at the tasks. The monitor of the gate guards it. */
    private static final class Place {
        int age;
    }

    private final int mostPlaces;
    private final Executor threads;
    private final Consumer<Runnable> afterPatience;

    // Guarded by this. The volatile one is also read without.
    private final Deque<Runnable> line = new ArrayDeque<>();
    private final List<Place> places = new ArrayList<>();
    private boolean ageing;
    private volatile boolean crowded;

    Gate(int mostPlaces, Executor threads, Consumer<Runnable> afterPatience) {
        this.mostPlaces = mostPlaces;
        this.threads = threads;
        this.afterPatience = afterPatience;
    }

    void execute(Runnable task) {
        Place place = new Place();
        synchronized (this) {
            if (places.size() >= mostPlaces) {
                ageSoon();
                line.add(task);
                crowded = true;
                return;
            }
            places.add(place);
        }
        try {
            threads.execute(() -> work(place, task));
        } catch (RuntimeException | Error e) {
            synchronized (this) {
                places.remove(place);
            }
            throw e;
        }
    }

    /** Whether tasks are waiting. */
    boolean isCrowded() {
        return crowded;
    }

    private void work(Place place, Runnable first) {
        for (Runnable task = first; task != null; task = next(place)) {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
            }
            Thread.interrupted(); // A callback's, which the next task must not find.
        }
    }

    private synchronized @Nullable Runnable next(Place place) {
        Runnable task = places.contains(place) ? line.poll() : null;
        place.age = 0;
        crowded = !line.isEmpty();
        if (task == null) {
            places.remove(place);
        }
        return task;
    }

    private void ageSoon() {
        if (!ageing) {
            afterPatience.accept(this::age);
            ageing = true;
        }
    }

    /** Gives the places of long tasks to those in line. */
    private synchronized void age() {
        ageing = false;
        if (line.isEmpty()) {
            return;
        }
        ageSoon(); // First, so that it is tried again if no thread can be started.
        boolean progress = places.stream().anyMatch(place -> place.age == 0);
        places.removeIf(place -> !progress || ++place.age > AGES_BESIDE_PROGRESS);
        while (places.size() < mostPlaces && !line.isEmpty()) {
            execute(line.element());
            line.remove();
        }
        crowded = !line.isEmpty();
    }
}
