/**
 * Logs on HDFS. With this module and Hadoop's client on the class path, {@code Forelog.open("hdfs://host:8020/path")}
 * works; programs need no class from here.
 */
package io.forelog.hdfs;
