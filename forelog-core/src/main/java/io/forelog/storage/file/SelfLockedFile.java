package io.forelog.storage.file;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A file or device that carries its own lock, and that others in this JVM open too.
 *
 * <p>POSIX drops a process's lock when the process closes <em>any</em> descriptor of the file. So while this JVM holds
 * the lock, descriptors are not closed, and are lent to the next user instead. The JDK's table of file locks tells
 * whether it does, across class loaders: the holder also locks a second byte, shared, which anyone can probe without
 * getting in another process's way.
 */
public final class SelfLockedFile implements Closeable {
    /** Far past the end of any device. */
    private static final long UNUSED_BYTES = 1L << 62;

    private static final int LOCK_BYTE = 0;
    private static final int MARKER_BYTE = 1;
    private static final int SWAP_BYTE = 2;

    /** A string literal is one object for all class loaders. */
    @SuppressWarnings("InlineTrivialConstant")
    private static final Object EVERYONE = "io.forelog: closing and locking self-locked files";

    // Guarded by EVERYONE.
    private static final Map<Object, List<SelfLockedFile>> UNCLOSED = new HashMap<>();

    private final DiskFile file;
    private final Object identity;
    private final Set<OpenOption> options;

    /** On Windows no one else can read or write a locked byte. Elsewhere the locks lie where every release looks for them. */
    private final long base = System.getProperty("os.name", "").startsWith("Windows") ? UNUSED_BYTES : 0;

    // Guarded by EVERYONE.
    private boolean holdsLock;

    private SelfLockedFile(DiskFile file, Object identity, Set<OpenOption> options) {
        this.file = file;
        this.identity = identity;
        this.options = options;
    }

    /** The options must include reading. */
    public static SelfLockedFile open(Path path, Set<OpenOption> options) throws IOException {
        Object identity = identity(path);
        if (identity == null) {
            throw new NoSuchFileException(path.toString());
        }
        synchronized (EVERYONE) {
            List<SelfLockedFile> unclosed = UNCLOSED.getOrDefault(identity, List.of());
            for (int i = 0; i < unclosed.size(); i++) {
                if (unclosed.get(i).options.equals(options)) {
                    return unclosed.remove(i);
                }
            }
        }
        return new SelfLockedFile(DiskFile.open(path, options.toArray(OpenOption[]::new)), identity, options);
    }

    public DiskFile file() {
        return file;
    }

    /** Takes the lock until this is closed. Returns false if someone else has it. */
    public boolean tryLock() throws IOException {
        synchronized (EVERYONE) {
            holdsLock = file.tryLock(base + LOCK_BYTE, false) && file.tryLock(base + MARKER_BYTE, true);
            return holdsLock;
        }
    }

    /** Takes a second, short lock, which keeps two owners from changing the file at once if the first was dropped. */
    public Closeable lockForSwap() throws IOException {
        return SwapLocks.await("the ring's table", () -> file.tryLockFor(base + SWAP_BYTE, false));
    }

    /** Whether the path still leads to this file. */
    public boolean isAt(Path path) throws IOException {
        return identity.equals(identity(path));
    }

    private static @Nullable Object identity(Path path) throws IOException {
        Object key = FileFacts.identity(path);
        return key instanceof Path named ? named.toRealPath() : key;
    }

    /** To be called once. */
    @Override
    public void close() throws IOException {
        synchronized (EVERYONE) {
            if (!holdsLock && !file.tryLock(base + MARKER_BYTE, true)) {
                UNCLOSED.computeIfAbsent(identity, unused -> new ArrayList<>()).add(this);
                return;
            }
            try (file) {
                for (SelfLockedFile other :
                        Objects.requireNonNullElse(UNCLOSED.remove(identity), List.<SelfLockedFile>of())) {
                    other.file.close();
                }
            }
        }
    }
}
