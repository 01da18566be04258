package io.forelog.hdfs;

import io.forelog.storage.Storage;
import io.forelog.storage.StorageProvider;
import java.io.IOException;
import java.util.Map;
import java.util.Set;

/** Serves {@code viewfs://table/path}, for a path that is mounted from HDFS. It has the settings of {@link HdfsProvider}. */
public final class ViewFsProvider implements StorageProvider {
    private final HdfsProvider hdfs = new HdfsProvider();

    /** Called by the service loader. */
    public ViewFsProvider() {}

    @Override
    public String scheme() {
        return "viewfs";
    }

    @Override
    public Set<String> propertyNames() {
        return hdfs.propertyNames();
    }

    @Override
    public Storage open(String location, Map<String, Object> properties) throws IOException {
        return hdfs.open(location, properties);
    }
}
