package io.forelog.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.FencedException;
import io.forelog.Forelog;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.hdfs.HdfsProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider;
import org.apache.hadoop.hdfs.server.namenode.ha.ObserverReadProxyProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Clusters as they are run: behind mount tables, with observers, and with a name node that hangs. */
@Tag("heavy")
class HdfsSetupsIT {
    private static Options with(Configuration configuration) {
        return Options.defaults().withProperty(HdfsProvider.CONFIGURATION, configuration);
    }

    @ParameterizedTest
    @CsvSource({
        "viewfs://table, org.apache.hadoop.hdfs.DistributedFileSystem",
        "hdfs://table, org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme",
        "hdfs://table, org.apache.hadoop.hdfs.ViewDistributedFileSystem"
    })
    void logBehindAMountTableIsTakenFromAnOwnerThatDidNotClose(String table, String hdfs) throws IOException {
        Path target = new Path(Servers.hdfs().getURI() + "/mounted-" + UUID.randomUUID());
        Servers.hdfs().getFileSystem().mkdirs(target);
        Configuration configuration = new Configuration();
        configuration.set("fs.hdfs.impl", hdfs);
        configuration.set("fs.viewfs.mounttable.table.link./data", target.toString());
        String location = table + "/data/logs/a b";
        try (Forelog old = Forelog.open(location, with(configuration))) {
            old.append(new byte[1]);
            try (Forelog successor = Forelog.open(location, with(configuration))) {
                assertThat(successor.append(new byte[1])).isOne();
            }
            assertThatThrownBy(() -> old.append(new byte[1])).isInstanceOf(FencedException.class);
        }
        assertThat(Forelog.listBelow(table + "/data/logs", with(configuration)))
                .containsExactly(Map.entry("a b", location));
        assertThat(Forelog.verify(target + "/logs/a b", Options.defaults()).nextSequence())
                .isEqualTo(2);
    }

    @Test
    void viewThatReadsFromAnObserverSeesAllThatWasAcknowledged() throws Exception {
        Configuration servers = new Configuration();
        servers.set(MiniDFSCluster.HDFS_MINIDFS_BASEDIR, Servers.newDirectory().toString());
        servers.setBoolean("dfs.namenode.state.context.enabled", true);

        servers.set("dfs.ha.tail-edits.period", "300ms");
        servers.set("dfs.heartbeat.interval", "200ms");
        try (MiniDFSCluster cluster = new MiniDFSCluster.Builder(servers)
                .nnTopology(MiniDFSNNTopology.simpleHATopology())
                .numDataNodes(1)
                .build()) {
            cluster.transitionToActive(0);
            cluster.waitActive(0);
            cluster.transitionToObserver(1);
            Configuration client = new Configuration();
            client.set("dfs.nameservices", "ha");
            client.set("dfs.ha.namenodes.ha", "n0,n1");
            for (int node = 0; node < 2; node++) {
                client.set("dfs.namenode.rpc-address.ha.n" + node, "127.0.0.1:" + cluster.getNameNodePort(node));
            }
            client.set("dfs.client.failover.proxy.provider.ha", ConfiguredFailoverProxyProvider.class.getName());
            Options active = with(new Configuration(client));
            client.set("dfs.client.failover.proxy.provider.ha", ObserverReadProxyProvider.class.getName());

            // The observer learns of a change only when the edit log is rolled.
            ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
            Future<?> unused = timer.scheduleWithFixedDelay(
                    () -> assertThatCode(() -> cluster.getNameNodeRpc(0).rollEditLog())
                            .doesNotThrowAnyException(),
                    0,
                    700,
                    TimeUnit.MILLISECONDS);
            try (Forelog log = Forelog.open("hdfs://ha/log", active.withSegmentSize(4096));
                    LogView view = Forelog.openView("hdfs://ha/log?timeout=30s", with(client))) {
                for (long i = 0; i < 4; i++) {
                    log.append(new byte[1500]);
                    log.saveCursor("c", i);
                    assertThat(view.cursors()).containsEntry("c", i);
                    assertThat(view.nextSequence()).isEqualTo(i + 1);
                    assertThat(view.read(i).value()).hasSize(1500);
                }
            } finally {
                timer.shutdown();
            }
        }
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void nameNodeThatNeverAnswersIsAnErrorAfterTheTimeout() throws IOException {
        try (ServerSocket mute = new ServerSocket(0, 10, InetAddress.getLoopbackAddress())) {
            assertThatThrownBy(() -> Forelog.open("hdfs://127.0.0.1:" + mute.getLocalPort() + "/log?timeout=2s"))
                    .hasMessageContaining("HDFS has not answered in 2 s");
        }
    }
}
