package io.forelog.storage.support;

import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds the module that provides a storage or a codec: beside the core, or else where the caller's thread looks. */
public final class Services<K, T> {
    private final Class<T> type;
    private final Function<T, K> keyOf;
    private final Map<K, T> own = new ConcurrentHashMap<>();

    public Services(Class<T> type, Function<T, K> keyOf) {
        this.type = type;
        this.keyOf = keyOf;
    }

    public @Nullable T find(K key) {
        T found = own.computeIfAbsent(key, wanted -> find(wanted, type.getClassLoader()));
        // Not kept, since that would pin the caller's class loader.
        return found != null ? found : find(key, Thread.currentThread().getContextClassLoader());
    }

    private @Nullable T find(K key, @Nullable ClassLoader loader) {
        for (T service : ServiceLoader.load(type, loader)) {
            if (keyOf.apply(service).equals(key)) {
                return service;
            }
        }
        return null;
    }
}
