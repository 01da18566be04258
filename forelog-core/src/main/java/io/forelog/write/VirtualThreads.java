package io.forelog.write;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/** Tells virtual threads from others, in code that is built for a Java without them. */
final class VirtualThreads {
    private static final @Nullable MethodHandle IS_VIRTUAL = find();
    private static final boolean ALWAYS_UNMOUNT = Runtime.version().feature() >= 24;

    private VirtualThreads() {}

    private static @Nullable MethodHandle find() {
        try {
            return Runtime.version().feature() < 21
                    ? null
                    : MethodHandles.publicLookup()
                            .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Thread.isVirtual is missing", e);
        }
    }

    /**
     * Whether this is a virtual thread that may count on others of its carrier to run. Before JDK 24 one of them may keep the carrier
     * while it waits inside {@code synchronized}, and would wait for ever for a flush that is left to another.
     */
    static boolean sharesItsCarrier() {
        return ALWAYS_UNMOUNT && isCurrent();
    }

    static boolean isCurrent() {
        try {
            return IS_VIRTUAL != null && (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
        } catch (Throwable e) {
            return false; // Only a full heap or stack can cause this, and either answer is safe.
        }
    }
}
