package io.forelog.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkConf;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.streaming.Durations;
import org.apache.spark.streaming.api.java.JavaStreamingContext;
import org.apache.spark.streaming.receiver.Receiver;

/**
 * A Spark Streaming job with two reliable receivers. It notes each record in {@code stored} once Spark has taken it, and
 * in {@code processed} once a batch has. While the file {@code stall} exists, no batch gets through.
 */
@SuppressWarnings("deprecation") // All of Spark Streaming is.
final class ReceiverJob {
    private ReceiverJob() {}

    private static final class Numbers extends Receiver<String> {
        private static final long serialVersionUID = 1L;

        private final String directory;

        Numbers(String directory) {
            super(StorageLevel.MEMORY_ONLY_SER());
            this.directory = directory;
        }

        @Override
        public void onStart() {
            new Thread(() -> {
                        String run = streamId() + "/" + UUID.randomUUID();
                        for (int i = 0; !isStopped(); i++) {
                            List<String> block = List.of(run + "/" + i + "a", run + "/" + i + "b");
                            store(block.iterator());
                            note(directory, "stored", block);
                            LockSupport.parkNanos(100_000_000);
                        }
                    })
                    .start();
        }

        @Override
        public void onStop() {}
    }

    private static void note(String directory, String file, List<String> records) {
        try {
            Files.write(Path.of(directory, file), records, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        String directory = arguments[0];
        JavaStreamingContext context =
                JavaStreamingContext.getOrCreate(directory + "/checkpoint", () -> create(directory, arguments[1]));
        context.start();
        context.awaitTermination();
    }

    private static JavaStreamingContext create(String directory, String root) {
        SparkConf conf = new SparkConf()
                .set("spark.streaming.receiver.writeAheadLog.enable", "true")
                .set("spark.streaming.receiver.writeAheadLog.class", "io.forelog.spark.ForelogWriteAheadLog")
                .set("spark.streaming.driver.writeAheadLog.class", "io.forelog.spark.ForelogWriteAheadLog")
                .set("spark.forelog.root", root);
        JavaStreamingContext context = new JavaStreamingContext(conf, Durations.seconds(1));
        context.checkpoint(directory + "/checkpoint");
        context.receiverStream(new Numbers(directory))
                .union(context.receiverStream(new Numbers(directory)))
                .foreachRDD(batch -> {
                    while (Files.exists(Path.of(directory, "stall"))) {
                        Thread.sleep(50);
                    }
                    note(directory, "processed", batch.collect());
                });
        return context;
    }
}
