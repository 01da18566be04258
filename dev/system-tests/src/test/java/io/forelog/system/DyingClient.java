package io.forelog.system;

import java.io.IOException;
import java.util.EnumSet;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Options.ChecksumOpt;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.util.Progressable;

/** A client of HDFS whose process dies before its nth change: none follows, and its files stay open under their lease. */
public final class DyingClient extends DistributedFileSystem {
    private static final String KEY = "test.process";

    /** The changes that each process has left. */
    private static final Map<String, AtomicInteger> PROCESSES = new ConcurrentHashMap<>();

    static Configuration after(AtomicInteger changes) {
        Configuration configuration = new Configuration();
        configuration.setClass("fs.hdfs.impl", DyingClient.class, DistributedFileSystem.class);
        configuration.set(KEY, UUID.randomUUID().toString());
        PROCESSES.put(configuration.get(KEY), changes);
        return configuration;
    }

    private void change() throws IOException {
        if (PROCESSES.get(getConf().get(KEY)).getAndDecrement() <= 0) {
            throw new IOException("the process is dead");
        }
    }

    private FSDataOutputStream dying(FSDataOutputStream real) {
        return new FSDataOutputStream(real, null) {
            @Override
            public void hflush() throws IOException {
                change();
                real.hflush();
            }

            @Override
            public void hsync() throws IOException {
                change();
                real.hsync();
            }

            @Override
            public void close() throws IOException {
                change();
                real.close();
            }
        };
    }

    @Override
    public FSDataOutputStream create(
            Path path,
            FsPermission permission,
            EnumSet<CreateFlag> flags,
            int buffer,
            short replication,
            long block,
            Progressable progress,
            ChecksumOpt checksum)
            throws IOException {
        change();
        return dying(super.create(path, permission, flags, buffer, replication, block, progress, checksum));
    }

    @Override
    public FSDataOutputStream append(Path path, int buffer, Progressable progress) throws IOException {
        change();
        return dying(super.append(path, buffer, progress));
    }

    @Override
    public boolean rename(Path from, Path to) throws IOException {
        change();
        return super.rename(from, to);
    }

    @Override
    public boolean delete(Path path, boolean recursive) throws IOException {
        change();
        return super.delete(path, recursive);
    }

    @Override
    public boolean recoverLease(Path path) throws IOException {
        change();
        return super.recoverLease(path);
    }

    @Override
    public void close() throws IOException {
        getClient().closeAllFilesBeingWritten(true);
        super.close();
    }
}
