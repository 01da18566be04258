package io.forelog.system;

import io.forelog.hdfs.HdfsProvider;
import io.forelog.testkit.Place;
import io.forelog.testkit.StorageContract;
import java.io.IOException;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.BeforeAll;

class HdfsContractIT extends StorageContract {
    @BeforeAll
    static void start() throws IOException {
        Servers.hdfs();
    }

    /** With small blocks, so that flushes and reads cross them. */
    @Override
    protected Place newPlace() throws IOException {
        String location = Servers.newLocation("hdfs");
        Configuration configuration = new Configuration();
        configuration.setLong("dfs.blocksize", 48 << 10);
        configuration.setInt("dfs.replication", 1);
        return () -> new HdfsProvider().open(location, Map.of(HdfsProvider.CONFIGURATION, configuration));
    }
}
