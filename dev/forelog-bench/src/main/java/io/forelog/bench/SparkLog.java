package io.forelog.bench;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Iterator;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import org.apache.spark.streaming.util.FileBasedWriteAheadLog;
import org.apache.spark.streaming.util.WriteAheadLog;

/** Spark Streaming's log, which never syncs a local file. */
final class SparkLog implements Log {
    private final Path directory;
    private WriteAheadLog log;

    SparkLog(Path directory) {
        this.directory = directory;
        this.log = open(directory);
    }

    private static WriteAheadLog open(Path directory) {
        return new FileBasedWriteAheadLog(
                new SparkConf(false), directory.toUri().toString(), new Configuration(), 60, 3, false);
    }

    @Override
    public void write(byte[] value) {
        log.write(ByteBuffer.wrap(value), System.currentTimeMillis());
    }

    /** Closing the file is as near as it comes. */
    @Override
    public void sync() {
        log.close();
        log = open(directory);
    }

    @Override
    public long replay() {
        long sum = 0;
        for (Iterator<ByteBuffer> records = log.readAll(); records.hasNext(); ) {
            ByteBuffer value = records.next();
            sum += value.remaining() + value.get();
        }
        return sum;
    }

    @Override
    public void close() {
        log.close();
    }
}
