package io.forelog.testkit;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DSYNC;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import io.forelog.testkit.SimulatedDisk.Operation;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AccessMode;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.attribute.FileTime;
import java.nio.file.spi.FileSystemProvider;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** The operations on names of a simulated disk. */
final class SimulatedProvider extends FileSystemProvider {
    /** A name: in that directory, or if it is null, in the one that the path leads to when it is used. */
    record Entry(Path path, @Nullable DirectoryNode directory) {}

    private final SimulatedDisk disk;
    private final FileStore store;

    /** The names that a client of NFS remembers as missing. Guarded by the disk. */
    private final Set<Path> missed = new HashSet<>();

    SimulatedProvider(SimulatedDisk disk) {
        this.disk = disk;
        this.store = new SimulatedStore(disk);
    }

    @Nullable
    Node find(Path path) {
        synchronized (disk) {
            Node node = disk.root;
            for (String name :
                    SimulatedPath.of(path).toAbsolutePath().normalize().names()) {
                node = node instanceof DirectoryNode directory ? directory.get(name) : null;
            }
            return node;
        }
    }

    private Node require(Path path) throws NoSuchFileException {
        return require(new Entry(path, null));
    }

    private @Nullable Node find(Entry entry) {
        return entry.directory == null ? find(entry.path) : entry.directory.get(name(entry.path));
    }

    private Node require(Entry entry) throws NoSuchFileException {
        Node node = find(entry);
        if (node == null) {
            throw new NoSuchFileException(entry.path.toString());
        }
        return node;
    }

    private DirectoryNode parent(Entry entry) throws NoSuchFileException {
        Path path = entry.path;
        if (entry.directory != null) {
            return entry.directory;
        }
        if (find(path.resolve("..")) instanceof DirectoryNode directory) {
            return directory;
        }
        throw new NoSuchFileException(path.toString());
    }

    private static String name(Path path) {
        return String.valueOf(path.normalize().getFileName());
    }

    private OpenFile open(Entry entry, Set<? extends OpenOption> options) throws IOException {
        Path path = entry.path;
        disk.before(Operation.OPEN, path, 0);
        boolean writable = options.contains(WRITE) || options.contains(APPEND);
        synchronized (disk) {
            if (writable && (options.contains(CREATE_NEW) || (options.contains(CREATE) && find(entry) == null))) {
                create(entry, new FileNode());
            }
            if (disk.quirks.contains(SimulatedDisk.Quirk.CLOSE_TO_OPEN)
                    && (find(entry) == null || missed.contains(path))) {
                missed.add(path);
                throw new NoSuchFileException(path.toString());
            }
            Node node = require(entry);
            if (writable && !(node instanceof FileNode)) {
                throw new FileSystemException(path.toString(), null, "Is a directory");
            }
            if (writable && options.contains(TRUNCATE_EXISTING)) {
                ((FileNode) node).truncate(0);
            }
            return new OpenFile(disk, path, node, options.contains(READ) || !writable, writable);
        }
    }

    private void create(Entry entry, Node node) throws IOException {
        if (find(entry) != null) {
            throw new FileAlreadyExistsException(entry.path.toString());
        }
        parent(entry).change(node, null, name(entry.path));
        noteOwnName(entry.path);
    }

    private void noteOwnName(Path path) {
        if (disk.quirks.contains(SimulatedDisk.Quirk.CLOSE_TO_OPEN)) {
            missed.remove(path);
        }
    }

    private static boolean syncsWrites(Set<? extends OpenOption> options) {
        return options.contains(SYNC) || options.contains(DSYNC);
    }

    @Override
    public FileChannel newFileChannel(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
            throws IOException {
        return newChannel(new Entry(path, null), options);
    }

    FileChannel newChannel(Entry entry, Set<? extends OpenOption> options) throws IOException {
        return new SimulatedChannel(open(entry, options), options.contains(APPEND), syncsWrites(options));
    }

    @Override
    public SeekableByteChannel newByteChannel(
            Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
        return newFileChannel(path, options);
    }

    @Override
    public AsynchronousFileChannel newAsynchronousFileChannel(
            Path path,
            Set<? extends OpenOption> options,
            @Nullable ExecutorService executor,
            FileAttribute<?>... attributes)
            throws IOException {
        return new SimulatedAsyncChannel(open(new Entry(path, null), options), syncsWrites(options));
    }

    @Override
    public DirectoryStream<Path> newDirectoryStream(Path path, DirectoryStream.Filter<? super Path> filter)
            throws IOException {
        disk.before(Operation.LIST, path, 0);
        List<Path> entries = new ArrayList<>();
        OpenFile handle;
        synchronized (disk) {
            if (!(require(path) instanceof DirectoryNode directory)) {
                throw new NotDirectoryException(path.toString());
            }
            if (disk.quirks.contains(SimulatedDisk.Quirk.CLOSE_TO_OPEN)) {
                missed.removeIf(name -> path.equals(name.getParent()));
            }
            for (String name : directory.names()) {
                if (filter.accept(path.resolve(name))) {
                    entries.add(path.resolve(name));
                }
            }
            handle = new OpenFile(disk, path, directory, true, false);
        }
        return new PinnedDirectory(this, handle, entries);
    }

    @Override
    public void createDirectory(Path path, FileAttribute<?>... attributes) throws IOException {
        disk.before(Operation.CREATE_DIRECTORY, path, 0);
        synchronized (disk) {
            create(new Entry(path, null), new DirectoryNode());
        }
    }

    @Override
    public void createLink(Path link, Path existing) throws IOException {
        synchronized (disk) {
            if (!(require(existing) instanceof FileNode file)) {
                throw new FileSystemException(existing.toString(), null, "Is a directory");
            }
            file.linked = true;
            create(new Entry(link, null), file);
        }
    }

    @Override
    public void delete(Path path) throws IOException {
        delete(new Entry(path, null));
    }

    void delete(Entry entry) throws IOException {
        disk.before(Operation.DELETE, entry.path, 0);
        synchronized (disk) {
            Node node = require(entry);
            if (node instanceof DirectoryNode directory && !directory.names().isEmpty()) {
                throw new DirectoryNotEmptyException(entry.path.toString());
            }
            parent(entry).change(node, name(entry.path), null);
        }
    }

    @Override
    public void move(Path source, Path target, CopyOption... options) throws IOException {
        List<CopyOption> given = List.of(options);
        move(
                new Entry(source, null),
                new Entry(target, null),
                given.contains(StandardCopyOption.ATOMIC_MOVE) || given.contains(StandardCopyOption.REPLACE_EXISTING));
    }

    void move(Entry source, Entry target, boolean replaces) throws IOException {
        disk.before(Operation.RENAME, source.path, 0);
        synchronized (disk) {
            Node node = require(source);
            noteOwnName(target.path);
            if (find(target) != null && !replaces) {
                throw new FileAlreadyExistsException(target.path.toString());
            }
            if (parent(source).equals(parent(target))) {
                parent(source).change(node, name(source.path), name(target.path));
            } else {
                parent(target).change(node, null, name(target.path));
                parent(source).change(node, name(source.path), null);
            }
        }
    }

    @Override
    public void copy(Path source, Path target, CopyOption... options) throws IOException {
        try (InputStream content = Files.newInputStream(source)) {
            Files.copy(content, target, options);
        }
    }

    @Override
    public void checkAccess(Path path, AccessMode... modes) throws IOException {
        require(path);
    }

    @Override
    public <A extends BasicFileAttributes> A readAttributes(Path path, Class<A> type, LinkOption... options)
            throws IOException {
        if (type != BasicFileAttributes.class) {
            throw SimulatedFileSystem.unsupported(type.getSimpleName());
        }
        synchronized (disk) {
            Node node = require(path);
            boolean isFile = node instanceof FileNode;
            FileTime never = FileTime.fromMillis(0);
            long size = isFile ? ((FileNode) node).size() : 0;
            return type.cast(new Attributes(never, never, never, isFile, !isFile, false, false, size, node));
        }
    }

    private record Attributes(
            FileTime lastModifiedTime,
            FileTime lastAccessTime,
            FileTime creationTime,
            boolean isRegularFile,
            boolean isDirectory,
            boolean isSymbolicLink,
            boolean isOther,
            long size,
            Object fileKey)
            implements BasicFileAttributes {}

    @Override
    public boolean isSameFile(Path one, Path other) throws IOException {
        return require(one).equals(require(other));
    }

    @Override
    public boolean isHidden(Path path) {
        return name(path).startsWith(".");
    }

    @Override
    public FileStore getFileStore(Path path) throws IOException {
        synchronized (disk) {
            if (disk.quirks.contains(SimulatedDisk.Quirk.NO_MOUNT_TABLE)) {
                throw new IOException("Mount point not found");
            }
            return store;
        }
    }

    FileStore store() {
        return store;
    }

    @Override
    public String getScheme() {
        return "simulated";
    }

    @Override
    public <V extends FileAttributeView> @Nullable V getFileAttributeView(
            Path path, Class<V> type, LinkOption... options) {
        return null;
    }

    @Override
    public Map<String, Object> readAttributes(Path path, String attributes, LinkOption... options) throws IOException {
        if (!attributes.equals("unix:nlink")) {
            throw SimulatedFileSystem.unsupported("attributes by name but unix:nlink");
        }
        synchronized (disk) {
            return Map.of(
                    "nlink", require(path) instanceof FileNode file && file.linked ? disk.root.countNames(file) : 1);
        }
    }

    @Override
    public void setAttribute(Path path, String attribute, Object value, LinkOption... options) {
        throw SimulatedFileSystem.unsupported("attributes by name");
    }

    @Override
    public FileSystem newFileSystem(URI uri, Map<String, ?> environment) {
        throw SimulatedFileSystem.unsupported("URIs");
    }

    @Override
    public FileSystem getFileSystem(URI uri) {
        throw SimulatedFileSystem.unsupported("URIs");
    }

    @Override
    public Path getPath(URI uri) {
        throw SimulatedFileSystem.unsupported("URIs");
    }
}
