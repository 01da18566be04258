package io.forelog.write;

import io.forelog.connection.Packers;
import io.forelog.fault.Fault;
import io.forelog.format.BodyPacker;
import io.forelog.format.Packing;
import io.forelog.manifest.OwnerState;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Provides the packer for each new segment, which is where a new key takes effect. It is called under the writer's lock, and releases that while
 * the key ring is asked.
 */
final class PackerSupply {
    /** It serves one append, and only until that has waited. Kept for longer, it could bring back a key that has been retired. */
    record Choice(@Nullable ActiveSegment full, BodyPacker packer) {}

    private final ReentrantLock lock;
    private final Packers packers;
    private final OwnerState state;
    private final boolean packs;
    private final boolean encrypts;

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

    /** Releases the lock meanwhile, so the caller must look again whether that segment is still to be followed. */
    Choice chooseAfter(@Nullable ActiveSegment full) throws Fault {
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
        return new Choice(full, old != null && old.packing().equals(fresh.packing()) ? old : fresh);
    }
}
