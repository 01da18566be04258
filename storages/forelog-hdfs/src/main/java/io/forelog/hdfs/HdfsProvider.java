package io.forelog.hdfs;

import io.forelog.storage.Storage;
import io.forelog.storage.StorageProvider;
import io.forelog.storage.support.Settings;
import java.io.IOException;
import java.util.Map;
import java.util.Set;

/** Serves {@code hdfs://host:8020/path}. */
public final class HdfsProvider implements StorageProvider {
    /** The property for a Hadoop {@code Configuration}, in the place of the usual files. */
    public static final String CONFIGURATION = "hdfs.configuration";

    static final Set<String> SETTINGS = Set.of("poll", "timeout");

    /** Called by the service loader. */
    public HdfsProvider() {}

    @Override
    public String scheme() {
        return "hdfs";
    }

    @Override
    public Set<String> propertyNames() {
        return Settings.propertyNames(scheme(), SETTINGS, CONFIGURATION);
    }

    @Override
    public Storage open(String location, Map<String, Object> properties) throws IOException {
        try {
            return HdfsStorage.open(location, properties);
        } catch (NoClassDefFoundError e) {
            throw new IOException(
                    "Hadoop's client is not on the class path. Add org.apache.hadoop:hadoop-client-api and"
                            + " hadoop-client-runtime",
                    e);
        }
    }
}
