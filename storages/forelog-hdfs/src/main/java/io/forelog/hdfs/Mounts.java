package io.forelog.hdfs;

import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.viewfs.ViewFileSystem;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.ViewDistributedFileSystem;

/**
 * Finds the cluster behind a mount table. Leases belong to a cluster, so an earlier owner cannot be shut out through
 * {@code viewfs}, also where that stands in for {@code hdfs://}.
 */
final class Mounts {
    /** A directory, and the client of the file system that really has it. */
    record Resolved(FileSystem files, Path directory) {}

    private Mounts() {}

    // Not the cached client: others would close it, and a lease must belong to one owner.
    static Resolved resolve(Path directory, Configuration configuration) throws IOException {
        FileSystem named = FileSystem.newInstance(directory.toUri(), configuration);
        if (!(named instanceof ViewFileSystem || named instanceof ViewDistributedFileSystem)) {
            return new Resolved(named, directory);
        }
        Path target;
        try (named) {
            target = targetOf(named, directory);
        }
        if (named instanceof ViewFileSystem && "viewfs".equals(target.toUri().getScheme())) {
            throw new IOException("this directory belongs to the mount table itself. Use one below a mount point");
        }
        Configuration direct = new Configuration(configuration);
        direct.setClass("fs.hdfs.impl", DistributedFileSystem.class, FileSystem.class);
        return new Resolved(FileSystem.newInstance(target.toUri(), direct), target);
    }

    /** Only what exists can be resolved, and a new log does not. */
    private static Path targetOf(FileSystem mounts, Path path) throws IOException {
        try {
            return mounts.resolvePath(path);
        } catch (FileNotFoundException e) {
            if (path.isRoot()) {
                throw e;
            }
            return new Path(targetOf(mounts, path.getParent()), new Path(null, null, path.getName()));
        }
    }
}
