package io.forelog.examples;

import com.alipay.sofa.jraft.Closure;
import com.alipay.sofa.jraft.Iterator;
import com.alipay.sofa.jraft.RaftGroupService;
import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.core.StateMachineAdapter;
import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.entity.Task;
import com.alipay.sofa.jraft.error.RaftError;
import com.alipay.sofa.jraft.option.NodeOptions;
import com.alipay.sofa.jraft.rpc.RaftRpcServerFactory;
import com.alipay.sofa.jraft.rpc.RpcServer;
import com.alipay.sofa.jraft.rpc.impl.BoltRpcServer;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotReader;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotWriter;
import io.forelog.jraft.ForelogServiceFactory;
import io.forelog.streams.SharedLog;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * One node of a counter that SOFAJRaft replicates. Its log and its vote are in a shared log, which could hold thousands more groups.
 * {@link #main} runs three nodes in one process, and the counter goes on from where the last run left it.
 */
public final class JRaftCounter extends StateMachineAdapter implements Closeable {
    private static final String GROUP = "counter";
    private static final String SNAPSHOT_FILE = "value";

    private final SharedLog shared;
    private final RaftGroupService service;
    private final AtomicLong value = new AtomicLong();
    private volatile boolean leads;

    /** Gets the value after an addition that this node has proposed. */
    private static final class Addition implements Closure {
        final CompletableFuture<Long> result = new CompletableFuture<>();

        @Override
        public void run(Status status) {
            result.completeExceptionally(
                    new IOException(status.toString())); // Once it is applied, this changes nothing.
        }
    }

    public JRaftCounter(Path directory, PeerId self, List<PeerId> peers) throws IOException {
        shared = SharedLog.open(directory.resolve("log"));
        NodeOptions options = new NodeOptions();
        options.setServiceFactory(new ForelogServiceFactory(shared));
        options.setLogUri("unused");
        options.setRaftMetaUri("unused");
        options.setSnapshotUri(directory.resolve("snapshots").toString());
        options.setInitialConf(new Configuration(peers));
        options.setElectionTimeoutMs(2000);
        options.setFsm(this);
        service = new RaftGroupService(GROUP, self, options, serverOn(self));
    }

    /** JRaft's own factory would listen on all interfaces. */
    public static RpcServer serverOn(PeerId self) {
        RpcServer server = new BoltRpcServer(new com.alipay.remoting.rpc.RpcServer(self.getIp(), self.getPort(), true));
        RaftRpcServerFactory.addRaftRequestProcessors(server);
        return server;
    }

    public CompletableFuture<Long> add(long amount) {
        Addition addition = new Addition();
        service.getRaftNode().apply(new Task(ByteBuffer.allocate(Long.BYTES).putLong(0, amount), addition));
        return addition.result;
    }

    @Override
    public void onApply(Iterator entries) {
        for (; entries.hasNext(); entries.next()) {
            long now = value.addAndGet(entries.getData().duplicate().getLong());
            if (entries.done() instanceof Addition addition) {
                addition.result.complete(now);
            }
        }
    }

    @Override
    public void onSnapshotSave(SnapshotWriter writer, Closure done) {
        try {
            Files.writeString(
                    Path.of(writer.getPath(), SNAPSHOT_FILE),
                    value.toString(),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.SYNC);
            done.run(writer.addFile(SNAPSHOT_FILE) ? Status.OK() : new Status(RaftError.EIO, "cannot add the file"));
        } catch (IOException e) {
            done.run(new Status(RaftError.EIO, "%s", e));
        }
    }

    @Override
    public boolean onSnapshotLoad(SnapshotReader reader) {
        try {
            value.set(Long.parseLong(Files.readString(Path.of(reader.getPath(), SNAPSHOT_FILE))));
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** The node first, and then its log. */
    @Override
    public void close() throws IOException {
        try (shared) {
            service.shutdown();
            service.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Takes a directory, and three free ports on this machine. */
    public static void main(String[] arguments) throws Exception {
        List<PeerId> peers = IntStream.range(0, 3)
                .mapToObj(i -> new PeerId("127.0.0.1", Integer.parseInt(arguments[1 + i])))
                .toList();
        List<JRaftCounter> nodes = new ArrayList<>();
        for (PeerId peer : peers) {
            JRaftCounter node = new JRaftCounter(Path.of(arguments[0], "node-" + nodes.size()), peer, peers);
            nodes.add(node);
            node.service.start();
        }
        JRaftCounter leader = awaitLeader(nodes);
        long value = 0;
        for (int i = 0; i < 100; i++) {
            value = leader.add(1).get(30, TimeUnit.SECONDS);
        }
        System.out.println("the counter is at " + value);
        for (JRaftCounter node : nodes) {
            node.close();
        }
        System.exit(0); // JRaft's shared pools have threads that would keep the process alive.
    }

    private static JRaftCounter awaitLeader(List<JRaftCounter> nodes) throws InterruptedException, TimeoutException {
        for (int looks = 0; looks < 600; looks++) {
            for (JRaftCounter node : nodes) {
                if (node.leads) {
                    return node;
                }
            }
            Thread.sleep(100);
        }
        throw new TimeoutException("no leader was elected");
    }

    @Override
    public void onLeaderStart(long term) {
        leads = true;
    }

    @Override
    public void onLeaderStop(Status status) {
        leads = false;
    }
}
