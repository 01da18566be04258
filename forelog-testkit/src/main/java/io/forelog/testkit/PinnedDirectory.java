package io.forelog.testkit;

import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An open directory. What is done relative to it happens there, wherever it has been moved since. */
final class PinnedDirectory implements SecureDirectoryStream<Path> {
    private final SimulatedProvider provider;
    private final OpenFile handle;
    private final List<Path> entries;

    PinnedDirectory(SimulatedProvider provider, OpenFile handle, List<Path> entries) {
        this.provider = provider;
        this.handle = handle;
        this.entries = entries;
    }

    private SimulatedProvider.Entry entry(Path name) {
        if (name.isAbsolute() || name.getNameCount() != 1) {
            throw SimulatedFileSystem.unsupported("paths in an open directory, only names");
        }
        return new SimulatedProvider.Entry(handle.path.resolve(name), (DirectoryNode) handle.node);
    }

    @Override
    public SeekableByteChannel newByteChannel(
            Path name, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
        return provider.newChannel(entry(name), options);
    }

    @Override
    public void deleteFile(Path name) throws IOException {
        provider.delete(entry(name));
    }

    @Override
    public void deleteDirectory(Path name) throws IOException {
        provider.delete(entry(name));
    }

    @Override
    public void move(Path name, SecureDirectoryStream<Path> target, Path targetName) throws IOException {
        provider.move(entry(name), ((PinnedDirectory) target).entry(targetName), true);
    }

    @Override
    public SecureDirectoryStream<Path> newDirectoryStream(Path name, LinkOption... options) {
        throw SimulatedFileSystem.unsupported("way to open one directory from another");
    }

    @Override
    public <V extends FileAttributeView> @Nullable V getFileAttributeView(Class<V> type) {
        return null;
    }

    @Override
    public <V extends FileAttributeView> @Nullable V getFileAttributeView(
            Path name, Class<V> type, LinkOption... options) {
        return null;
    }

    @Override
    public Iterator<Path> iterator() {
        return entries.iterator();
    }

    @Override
    public void close() {
        handle.close();
    }
}
