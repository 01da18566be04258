package io.forelog.storage.support;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the values that were used last, up to a total weight. Each method returns the values that have left, so that the
 * caller can close them outside its lock. Not thread-safe.
 */
public final class BoundedCache<K, V> {
    private static final class Entry<V> {
        final V value;
        final long weight;
        boolean used = true;

        Entry(V value, long weight) {
            this.value = value;
            this.weight = weight;
        }
    }

    private final long mostWeight;

    /** In order of use. */
    private final Map<K, Entry<V>> entries = new LinkedHashMap<>(16, 0.75f, true);

    private long weight;

    public BoundedCache(long mostWeight) {
        this.mostWeight = mostWeight;
    }

    public @Nullable V get(K key) {
        Entry<V> entry = entries.get(key);
        if (entry == null) {
            return null;
        }
        entry.used = true;
        return entry.value;
    }

    /** Unlike {@link #get}, this does not count as a use. */
    public boolean contains(K key) {
        return entries.containsKey(key);
    }

    public boolean isEmpty() {
        return entries.isEmpty();
    }

    /** Returns the key's earlier value and those that had to make room: this one too, if it is past the bound alone. */
    public List<V> put(K key, V value, long valueWeight) {
        List<V> left = new ArrayList<>(remove(key));
        entries.put(key, new Entry<>(value, valueWeight));
        weight += valueWeight;
        while (weight > mostWeight) {
            left.addAll(remove(entries.keySet().iterator().next()));
        }
        return left;
    }

    public List<V> remove(K key) {
        Entry<V> entry = entries.remove(key);
        if (entry == null) {
            return List.of();
        }
        weight -= entry.weight;
        return List.of(entry.value);
    }

    public List<V> removeIf(Predicate<K> which) {
        List<V> left = new ArrayList<>();
        for (K key : List.copyOf(entries.keySet())) {
            if (which.test(key)) {
                left.addAll(remove(key));
            }
        }
        return left;
    }

    /** Removes the values that were not used since the last call. */
    public List<V> removeIdle() {
        Set<K> idle = new HashSet<>();
        entries.forEach((key, entry) -> {
            if (!entry.used) {
                idle.add(key);
            }
            entry.used = false;
        });
        return removeIf(idle::contains);
    }
}
