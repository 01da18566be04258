package io.forelog.hdfs;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/** Takes a segment's file from an earlier owner. */
final class Leases {
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    /** Asking again starts the recovery again, so the first must have had time for a data node's heartbeat. */
    private static final long ASK_AGAIN_NANOS = TimeUnit.SECONDS.toNanos(20);

    private static final int SYNC_ATTEMPTS = 5;

    private Leases() {}

    /**
     * Flushes must be whole checksum chunks. A recovery interrupts the data nodes' writers. One that is caught going back
     * to a partial chunk's checksum, or syncing bytes that it has not counted yet, is left with a replica that can never
     * be recovered ("Block length mismatch").
     */
    static int alignment(Configuration configuration) {
        return Math.min(1 << 16, Integer.highestOneBit(configuration.getInt("dfs.bytes-per-checksum", 512)));
    }

    /** Returns when the file is closed: its length is then final, and its writer can sync no more. */
    static void recover(FileSystem files, Path path, Duration timeout) throws IOException {
        if (!(files instanceof DistributedFileSystem hdfs)) {
            throw new IOException("this file system has no leases, so an earlier owner cannot be shut out");
        }
        long start = System.nanoTime();
        long asked = start;
        try {
            boolean closed = hdfs.recoverLease(path);
            while (!closed) {
                if (System.nanoTime() - start > timeout.toNanos()) {
                    throw new IOException("HDFS has not recovered the lease of " + path.getName() + " in "
                            + timeout.toSeconds() + " s. Open the log again");
                }
                LockSupport.parkNanos(POLL_NANOS);
                boolean again = System.nanoTime() - asked > ASK_AGAIN_NANOS;
                asked = again ? System.nanoTime() : asked;
                closed = again ? hdfs.recoverLease(path) : hdfs.isFileClosed(path);
            }
        } catch (FileNotFoundException e) {
            // Its lease went with it. Whether it should be there is for the scan to say.
        }
    }

    /** Has the data nodes sync a recovered file's last block, which they do only for a writer. No byte is written. */
    static void sync(FileSystem files, Path path, Duration timeout) throws IOException {
        Configuration configuration = new Configuration(files.getConf());
        // The node that died with the owner need not be replaced for this, and a small cluster has none to spare.
        configuration.set("dfs.client.block.write.replace-datanode-on-failure.policy", "NEVER");
        try (FileSystem own = FileSystem.newInstance(files.getUri(), configuration)) {
            for (int attempt = 1; ; attempt++) {
                try {
                    Cluster.writeAndClose(own.append(path), new byte[0]);
                    return;
                } catch (IOException e) {
                    if (attempt == SYNC_ATTEMPTS) {
                        throw e;
                    }
                    recover(files, path, timeout); // Another successor may be doing the same.
                }
            }
        }
    }
}
