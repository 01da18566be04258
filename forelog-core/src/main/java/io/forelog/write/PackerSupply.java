package io.forelog.write;

import static java.util.Objects.requireNonNull;

import io.forelog.connection.Packers;
import io.forelog.fault.Fault;
import io.forelog.format.BodyPacker;
import io.forelog.format.Packing;
import io.forelog.manifest.OwnerState;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Provides the packer for each new segment, which is where a new key takes effect. The writer's lock guards it, and is released while
 * the key ring is asked.
 */
final class PackerSupply {
    private final ReentrantLock lock;
    private final Packers packers;
    private final OwnerState state;
    private final boolean packs;
    private final boolean encrypts;
    private @Nullable BodyPacker next;

    PackerSupply(ReentrantLock lock, Packers packers, OwnerState state) {
        this.lock = lock;
        this.packers = packers;
        this.state = state;
        this.packs = packers.packsAppends();
        this.encrypts = packers.hasKeys();
    }

    /** The most bytes that a batch takes, if it takes no more than that when it is plain. */
    int mostBytes(int plainBytes, int records) {
        return packs ? Packing.mostBytes(plainBytes, records, encrypts) : plainBytes;
    }

    /** Whether there is one to {@link #take} for the segment after that. If not, it has released the lock, so the caller must retry. */
    boolean isReady(@Nullable ActiveSegment full) throws Fault {
        if (next != null) {
            return true;
        }
        BodyPacker fresh;
        lock.unlock();
        try {
            fresh = packers.forAppends(state.known().manifest());
        } catch (IOException e) {
            throw Fault.of(e).explained(true, "The append was refused");
        } finally {
            lock.lock();
        }
        // The old one knows whether the records have been shrinking.
        BodyPacker old = full == null ? null : full.packer;
        next = old != null && old.packing().equals(fresh.packing()) ? old : fresh;
        return false;
    }

    BodyPacker take() {
        BodyPacker taken = requireNonNull(next);
        next = null;
        return taken;
    }
}
