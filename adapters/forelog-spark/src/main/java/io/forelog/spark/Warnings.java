package io.forelog.spark;

import io.forelog.storage.support.Names;
import org.apache.spark.SparkConf;

/** What Spark's users are told through the JVM's logging. */
final class Warnings {
    private Warnings() {}

    static void say(String message) {
        System.getLogger("io.forelog").log(System.Logger.Level.WARNING, message);
    }

    static boolean isLocal(SparkConf conf) {
        return conf.get("spark.master", "local").matches("local(\\[.*)?");
    }

    /** Spark's own sources take such a path to be on Hadoop's default file system. */
    static void ofPlainPath(SparkConf conf, String location) {
        if (!Names.hasScheme(location) && !isLocal(conf)) {
            say(location + " has no scheme, so it means a directory on each executor's own machine, and not on Hadoop's"
                    + " default file system. Write hdfs://" + location + " for that, or file://" + location
                    + " for a directory that all of them share");
        }
    }
}
