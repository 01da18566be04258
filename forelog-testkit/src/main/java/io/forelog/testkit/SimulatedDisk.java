package io.forelog.testkit;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * A file system in memory that really loses what was not synced. Its paths work with {@code Forelog.open}, {@link
 * java.nio.file.Files} and file channels, so the code under test is the code that ships.
 *
 * <pre>{@code
 * SimulatedDisk disk = new SimulatedDisk(seed);
 * try (Forelog log = Forelog.open(disk.path("/log"))) {
 *     long sequence = log.append(bytes);
 *     try (Forelog recovered = Forelog.open(disk.afterPowerLoss().path("/log"))) {
 *         recovered.read(sequence);
 *     }
 * }
 * }</pre>
 *
 * <p>Sectors have 512 bytes. All chance comes from the seed. Thread-safe.
 */
public final class SimulatedDisk {
    private static final double[] SHARES_THAT_LAND = {0, 0.1, 0.5, 0.5, 0.9, 1};

    /** The kinds of call that reach the disk. */
    public enum Operation {
        /** Opens a file or directory, and perhaps creates or empties a file. */
        OPEN,
        /** Reads from a file. */
        READ,
        /** Writes to a file. */
        WRITE,
        /** Syncs a file or a directory. */
        SYNC,
        /** Shortens a file. */
        TRUNCATE,
        /** Renames a file or directory. */
        RENAME,
        /** Deletes a file or directory. */
        DELETE,
        /** Creates a directory. */
        CREATE_DIRECTORY,
        /** Lists a directory. */
        LIST
    }

    /** Ways in which other systems differ from a local file system on Linux. */
    public enum Quirk {
        /**
         * As on a client of NFS: a file that is opened for reading shows the bytes that it had then, and a name that an open
         * has missed stays missing until its directory is opened.
         */
        CLOSE_TO_OPEN,
        /** As on Windows: bytes that one handle has locked can be neither read nor written through another. */
        MANDATORY_LOCKS,
        /** As in a chroot: {@code Files.getFileStore} fails. */
        NO_MOUNT_TABLE
    }

    /** Sees each call before it takes effect. */
    @FunctionalInterface
    public interface Interceptor {
        /**
         * Runs on the caller's thread, without a lock, and may take copies of the disk.
         *
         * @param operation what is about to happen
         * @param path the name under which the file was opened
         * @param bytes how many bytes are to be read or written, or 0
         * @throws IOException to fail the call. A failed write has written some prefix. A failed sync has stored some
         *     sectors and drops the others, as Linux does: they can still be read, and no later sync writes them
         */
        void before(Operation operation, Path path, int bytes) throws IOException;
    }

    // Guarded by this, as is the whole tree.
    final Random random;
    final DirectoryNode root;
    final Set<OpenFile> handles = new LinkedHashSet<>();
    long capacity = Long.MAX_VALUE;
    boolean shortens;
    Set<Quirk> quirks = Set.of();

    private final long seed;
    private final Random crashes;
    private final SimulatedFileSystem fileSystem = new SimulatedFileSystem(this);
    private volatile Interceptor interceptor = (operation, path, bytes) -> {};

    /**
     * Creates an empty disk.
     *
     * @param seed decides everything that is left to chance
     */
    public SimulatedDisk(long seed) {
        this(seed, new DirectoryNode());
    }

    private SimulatedDisk(long seed, DirectoryNode root) {
        this.seed = seed;
        this.root = root;
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.crashes = new Random(random.nextLong());
    }

    /**
     * {@return a path on this disk, whose separator is a slash and whose working directory is the root}
     *
     * @param path its text
     */
    public Path path(String path) {
        return fileSystem.getPath(path);
    }

    /**
     * Copies the disk as a power loss now might leave it. What was synced is there. Each other sector is in one of the
     * states that it has had since, each file has one of the lengths, and each change to a directory happened or did
     * not. This disk goes on undisturbed, and each call gives another outcome.
     *
     * @return the copy, without open files, interceptor or a limit on its capacity
     */
    public synchronized SimulatedDisk afterPowerLoss() {
        Random chance = new Random(crashes.nextLong());
        double share = SHARES_THAT_LAND[chance.nextInt(SHARES_THAT_LAND.length)];
        return new SimulatedDisk(chance.nextLong(), root.afterPowerLoss(chance, share));
    }

    /**
     * Copies the disk as killing every process now would leave it: all that was written can be read, and what was not
     * synced can still be lost.
     *
     * @return the copy, without open files, interceptor or a limit on its capacity
     */
    public synchronized SimulatedDisk afterKill() {
        return new SimulatedDisk(crashes.nextLong(), root.copy(new IdentityHashMap<>()));
    }

    /**
     * Sets the one interceptor.
     *
     * @param next sees every later call
     */
    public void intercept(Interceptor next) {
        interceptor = requireNonNull(next);
    }

    /**
     * Limits the space. A write that needs more is cut short, and the next one fails. New names take no space.
     *
     * @param bytes how much all files together may take
     */
    public synchronized void setCapacity(long bytes) {
        capacity = bytes;
    }

    /** {@return the length of all files together, deleted ones that are still open included} */
    public synchronized long usedBytes() {
        Set<FileNode> files = Collections.newSetFromMap(new IdentityHashMap<>());
        root.collectFiles(files);
        for (OpenFile handle : handles) {
            if (handle.node instanceof FileNode file) {
                files.add(file);
            }
        }
        return files.stream().mapToLong(FileNode::size).sum();
    }

    /**
     * Makes reads and writes transfer fewer bytes than asked for, as they may.
     *
     * @param on whether to do so
     */
    public synchronized void shortenTransfers(boolean on) {
        shortens = on;
    }

    /**
     * Sets the quirks for all later calls. A test can switch them around the calls that stand for another machine.
     *
     * @param present all that are to apply
     */
    public synchronized void setQuirks(Quirk... present) {
        quirks = Set.copyOf(List.of(present));
    }

    /**
     * Damages a file, durably and behind the back of whoever has it open.
     *
     * @param file the file
     * @param position the byte to change
     * @param bit the bit in it, from 0 to 7
     * @throws IOException if there is no such file or byte
     */
    public synchronized void flipBit(Path file, long position, int bit) throws IOException {
        if (!(fileSystem.provider().find(file) instanceof FileNode node) || position >= node.size()) {
            throw new IOException(file + " has no byte " + position);
        }
        node.flip(position, bit);
    }

    /**
     * Ends all locks without telling their holders, as POSIX does when a process closes any descriptor of a file.
     */
    public synchronized void dropLocks() {
        handles.forEach(OpenFile::dropLocks);
    }

    /** {@return the paths of all files and directory streams that are open, to find leaks} */
    public synchronized List<Path> openHandles() {
        return handles.stream().map(handle -> handle.path).toList();
    }

    /** {@return a hash of all names and contents as they can be read now, to tell states apart} */
    public synchronized long fingerprint() {
        return root.fingerprint();
    }

    void before(Operation operation, Path path, int bytes) throws IOException {
        interceptor.before(operation, path, bytes);
    }

    long freeBytes() {
        return capacity == Long.MAX_VALUE ? Long.MAX_VALUE : Math.max(0, capacity - usedBytes());
    }

    /** Names the seed. */
    @Override
    public String toString() {
        return "simulated disk with seed " + seed;
    }
}
