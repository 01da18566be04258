package io.forelog.spark;

import io.forelog.KeyRing;
import io.forelog.Options;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;

/**
 * Says where keys come from. Only these names travel in a plan: each JVM fetches the keys for itself, when it needs one.
 *
 * @param file a key file that every such machine has
 * @param supplier the name of a class that supplies a {@link KeyRing}
 */
record KeySettings(@Nullable String file, @Nullable String supplier) implements Serializable {
    static final KeySettings NONE = new KeySettings(null, null);

    static KeySettings of(Function<String, @Nullable String> settings) {
        KeySettings keys = new KeySettings(settings.apply("keyFile"), settings.apply("keySupplier"));
        if (keys.file != null && keys.supplier != null) {
            throw new IllegalArgumentException("give one of keyFile and keySupplier");
        }
        if (keys.supplier != null) {
            supplierNamed(keys.supplier); // So that the driver says at once what is wrong.
        }
        return keys;
    }

    Options applyTo(Options options) {
        if (supplier != null) {
            return options.withEncryption(new Supplied(supplierNamed(supplier)));
        }
        return file == null ? options : options.withEncryption(KeyRing.inFile(Path.of(file)));
    }

    private static Supplier<?> supplierNamed(String name) {
        try {
            return Class.forName(name, true, Thread.currentThread().getContextClassLoader())
                    .asSubclass(Supplier.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException | ClassCastException e) {
            throw new IllegalArgumentException(
                    "keySupplier cannot be '" + name + "'. It names a public class that implements Supplier<KeyRing>"
                            + " and has a constructor without arguments",
                    e);
        }
    }

    private record Supplied(Supplier<?> rings) implements KeyRing {
        @Override
        public int currentId() {
            return ((KeyRing) rings.get()).currentId();
        }

        @Override
        public Optional<SecretKey> key(int id) {
            return ((KeyRing) rings.get()).key(id);
        }
    }
}
