package io.forelog.hdfs;

import static java.util.Objects.requireNonNull;

import io.forelog.storage.StorageException;
import java.io.Closeable;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.NoSuchFileException;
import java.security.PrivilegedExceptionAction;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ClusterStorageCapacityExceededException;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.SecurityUtil;
import org.apache.hadoop.security.UserGroupInformation;
import org.jspecify.annotations.Nullable;

/**
 * One log's client of a cluster. Hadoop's calls run on threads of its own, since an interrupt of the calling thread
 * would break a stream for everyone.
 */
final class Cluster implements Closeable {
    private static final String CLOSE_DELAY = "dfs.client.block.write.locateFollowingBlock.initial.delay.ms";
    private static final String CLOSE_RETRIES = "dfs.client.block.write.locateFollowingBlock.retries";

    interface Call<T extends @Nullable Object> {
        T run() throws IOException;
    }

    interface Action {
        void run() throws IOException;
    }

    private final ExecutorService threads = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 2, TimeUnit.SECONDS, new SynchronousQueue<>(), Cluster::daemon);
    private final UserGroupInformation user = UserGroupInformation.getCurrentUser();
    private final FileSystem files;
    // Guarded by this.
    private @Nullable FileSystem unchecked;

    Cluster(URI address, Configuration configuration) throws IOException {
        try {
            // Not the cached client: others would close it, and a lease must belong to one owner.
            files = call(() -> FileSystem.newInstance(address, eager(configuration)));
        } catch (IOException | RuntimeException | Error e) {
            threads.shutdown();
            throw e;
        }
    }

    /** What Hadoop's own tools read: the files on the class path, and those of an installation. */
    static Configuration usualConfiguration() {
        Configuration configuration = new Configuration();
        String home = System.getenv("HADOOP_HOME");
        String directory =
                Objects.requireNonNullElse(System.getenv("HADOOP_CONF_DIR"), home == null ? "" : home + "/etc/hadoop");
        for (String name : List.of("core-site.xml", "hdfs-site.xml")) {
            File file = new File(directory, name);
            if (!directory.isEmpty() && file.isFile()) {
                configuration.addResource(new Path(file.toURI()));
            }
        }
        // Only where no one has set Kerberos up yet: the setting is one for the whole JVM.
        if (SecurityUtil.getAuthenticationMethod(configuration) == UserGroupInformation.AuthenticationMethod.KERBEROS
                && !UserGroupInformation.isInitialized()) {
            UserGroupInformation.setConfiguration(configuration);
        }
        return configuration;
    }

    /** Closing a file waits for a block report, by default in steps from 400 ms. Each swap of the manifest closes one. */
    private static Configuration eager(Configuration given) {
        Configuration own = new Configuration(given);
        own.setBoolean("fs.automatic.close", false); // A shutdown hook may still want to close the log.
        if (own.getInt(CLOSE_DELAY, 400) == 400 && own.getInt(CLOSE_RETRIES, 5) == 5) {
            own.setInt(CLOSE_DELAY, 3);
            own.setInt(CLOSE_RETRIES, 12); // As long in all.
        }
        return own;
    }

    private static Thread daemon(Runnable work) {
        Thread thread = new Thread(work, "forelog-hdfs");
        thread.setDaemon(true);
        return thread;
    }

    /** Only for use within {@link #call} and {@link #run}. */
    FileSystem files() {
        return files;
    }

    /** Like {@link #files}, without HDFS's checksums. */
    synchronized FileSystem uncheckedFiles() throws IOException {
        if (unchecked == null) {
            unchecked = FileSystem.newInstance(files.getUri(), files.getConf());
            unchecked.setVerifyChecksum(false);
        }
        return unchecked;
    }

    private synchronized void closeFiles() throws IOException {
        try (files) {
            if (unchecked != null) {
                unchecked.close();
            }
        }
    }

    void run(Action action) throws IOException {
        call(() -> {
            action.run();
            return true;
        });
    }

    <T extends @Nullable Object> T call(Call<T> call) throws IOException {
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            threads.execute(() -> {
                try {
                    result.complete(user.doAs((PrivilegedExceptionAction<T>) call::run));
                } catch (Exception | Error e) {
                    result.completeExceptionally(e);
                }
            });
            return result.join();
        } catch (RejectedExecutionException e) {
            throw new IOException("the connection to HDFS is closed", e);
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw explain(requireNonNull(e.getCause()));
        }
    }

    /** Hadoop's messages run over many lines, with the server's stack. */
    private static IOException explain(Throwable error) {
        if (error instanceof StorageException || error instanceof NoSuchFileException) {
            return (IOException) error;
        }
        Throwable cause = error instanceof RemoteException remote ? remote.unwrapRemoteException() : error;
        String line = Objects.requireNonNullElse(cause.getMessage(), cause.toString())
                .lines()
                .findFirst()
                .orElse("")
                .replaceFirst("; For more details see.*", "")
                .replaceFirst("\\.$", "");
        if (cause instanceof ClusterStorageCapacityExceededException) {
            return new StorageException(StorageException.Reason.FULL, line, error);
        }
        boolean unreachable = cause instanceof ConnectException
                || cause instanceof UnknownHostException
                || cause.getCause() instanceof UnknownHostException;
        return new IOException(unreachable ? "HDFS cannot be reached: " + line : line, error);
    }

    /** Creates a file whose stream really syncs. */
    FSDataOutputStream create(Path path) throws IOException {
        // Without SYNC_BLOCK, hsync would leave out a block that the same flush has filled.
        FSDataOutputStream out = files.create(
                path,
                FsPermission.getFileDefault(),
                EnumSet.of(CreateFlag.CREATE, CreateFlag.SYNC_BLOCK),
                64 << 10,
                files.getDefaultReplication(path),
                files.getDefaultBlockSize(path),
                null);
        if (!out.hasCapability(StreamCapabilities.HSYNC)) {
            out.close();
            files.delete(path, false);
            throw new IOException(
                    "Hadoop's streams cannot sync here, so records would not be durable. Use a directory"
                            + " on HDFS with replication instead of erasure coding, a plain path for a local disk, or s3:// for S3");
        }
        return out;
    }

    static void writeDurably(FSDataOutputStream out, byte[] bytes) throws IOException {
        out.write(bytes);
        // In two steps, so that a data node has counted the bytes before it syncs them. See Leases.alignment.
        out.hflush();
        out.hsync();
    }

    /** Not with try-with-resources: a broken stream throws the very same exception again when it is closed. */
    static void writeAndClose(FSDataOutputStream out, byte[] bytes) throws IOException {
        try {
            writeDurably(out, bytes);
        } finally {
            out.close();
        }
    }

    /** What is in a directory that may not exist. */
    List<FileStatus> list(Path directory) throws IOException {
        try {
            return List.of(files.listStatus(directory));
        } catch (FileNotFoundException e) {
            return List.of();
        }
    }

    @Override
    public void close() throws IOException {
        if (!threads.isShutdown()) {
            try {
                run(this::closeFiles);
            } finally {
                threads.shutdown();
            }
        }
    }
}
