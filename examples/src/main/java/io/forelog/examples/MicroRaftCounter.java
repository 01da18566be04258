package io.forelog.examples;

import io.forelog.microraft.ForelogRaftStore;
import io.forelog.streams.SharedLog;
import io.microraft.RaftConfig;
import io.microraft.RaftEndpoint;
import io.microraft.RaftNode;
import io.microraft.model.message.RaftMessage;
import io.microraft.statemachine.StateMachine;
import io.microraft.transport.Transport;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * A counter that MicroRaft replicates, with each node's state in a shared log. {@link #main} runs three nodes in one process, and the
 * counter goes on from where the last run left it.
 */
public final class MicroRaftCounter implements StateMachine {
    /** A node's name. */
    public record Member(String name) implements RaftEndpoint, Serializable {
        @Override
        public Object getId() {
            return name;
        }
    }

    /** Hands messages over within the process. */
    private record LocalTransport(Map<RaftEndpoint, RaftNode> nodes) implements Transport {
        @Override
        public void send(RaftEndpoint target, RaftMessage message) {
            RaftNode node = nodes.get(target);
            if (node != null) {
                node.handle(message);
            }
        }

        @Override
        public boolean isReachable(RaftEndpoint endpoint) {
            return nodes.containsKey(endpoint);
        }
    }

    private long value;

    /** Returns a builder for a node that starts anew, or goes on from what it has stored. */
    public static RaftNode.RaftNodeBuilder nodeOn(SharedLog shared, RaftEndpoint self, List<RaftEndpoint> members)
            throws IOException {
        ForelogRaftStore store = new ForelogRaftStore(shared, "counter", new JavaSerialization());
        RaftNode.RaftNodeBuilder builder =
                RaftNode.newBuilder().setGroupId("counter").setStore(store);
        store.restoredState()
                .ifPresentOrElse(
                        builder::setRestoredState,
                        () -> builder.setLocalEndpoint(self).setInitialGroupMembers(members));
        return builder;
    }

    @Override
    public Object runOperation(long commitIndex, Object amount) {
        value += (Long) amount;
        return value;
    }

    @Override
    public void takeSnapshot(long commitIndex, Consumer<Object> chunks) {
        chunks.accept(value);
    }

    @Override
    public void installSnapshot(long commitIndex, List<Object> chunks) {
        value = (Long) chunks.get(0);
    }

    @Override
    public Object getNewTermOperation() {
        return 0L;
    }

    /** Takes a directory. */
    public static void main(String[] arguments) throws Exception {
        List<RaftEndpoint> members = List.of(new Member("a"), new Member("b"), new Member("c"));
        RaftConfig config =
                RaftConfig.newBuilder().setCommitCountToTakeSnapshot(30).build();
        Map<RaftEndpoint, RaftNode> nodes = new ConcurrentHashMap<>();
        List<SharedLog> logs = new ArrayList<>();
        for (RaftEndpoint member : members) {
            SharedLog shared = SharedLog.open(Path.of(arguments[0], "node-" + member.getId()));
            logs.add(shared);
            RaftNode node = nodeOn(shared, member, members)
                    .setConfig(config)
                    .setTransport(new LocalTransport(nodes))
                    .setStateMachine(new MicroRaftCounter())
                    .build();
            node.start().join();
            nodes.put(member, node);
        }
        RaftNode leader = awaitLeader(nodes.values());
        long value = 0;
        for (int i = 0; i < 100; i++) {
            value = leader.<Long>replicate(1L).get(30, TimeUnit.SECONDS).getResult();
        }
        System.out.println("the counter is at " + value);
        nodes.values().forEach(node -> node.terminate().join());
        for (SharedLog shared : logs) {
            shared.close();
        }
    }

    private static RaftNode awaitLeader(Collection<RaftNode> nodes) throws InterruptedException, TimeoutException {
        for (int looks = 0; looks < 600; looks++) {
            for (RaftNode node : nodes) {
                if (node.getLocalEndpoint().equals(node.getTerm().getLeaderEndpoint())) {
                    return node;
                }
            }
            Thread.sleep(100);
        }
        throw new TimeoutException("no leader was elected");
    }
}
