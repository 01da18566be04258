package io.forelog.raft;

import io.forelog.examples.MicroRaftCounter;
import io.forelog.streams.SharedLog;
import io.microraft.RaftConfig;
import io.microraft.RaftEndpoint;
import io.microraft.RaftNode;
import io.microraft.RaftNodeStatus;
import io.microraft.RaftRole;
import io.microraft.report.RaftNodeReport;
import io.microraft.statemachine.StateMachine;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A process with one MicroRaft node. Its arguments are a directory, its life, its number and three ports. */
final class MicroRaftReplica extends Replica implements StateMachine {
    private static final int CHUNKS = 3;

    private final List<Long> commands = applied.get(0);
    private RaftNode node;

    private MicroRaftReplica() {
        super(1);
    }

    public static void main(String[] arguments) throws IOException {
        List<RaftEndpoint> members = Stream.of(arguments)
                .skip(3)
                .<RaftEndpoint>map(MicroRaftCounter.Member::new)
                .toList();
        MicroRaftReplica replica = new MicroRaftReplica();
        LoopbackTransport transport = new LoopbackTransport();
        replica.node = MicroRaftCounter.nodeOn(
                        SharedLog.open(Path.of(arguments[0], "log"), OPTIONS),
                        members.get(Integer.parseInt(arguments[2])),
                        members)
                .setConfig(RaftConfig.newBuilder()
                        .setCommitCountToTakeSnapshot(200)
                        .setLeaderElectionTimeoutMillis(300)
                        .setLeaderHeartbeatPeriodSecs(1)
                        .setLeaderHeartbeatTimeoutSecs(2)
                        .build())
                .setRaftNodeReportListener(MicroRaftReplica::report)
                .setTransport(transport)
                .setStateMachine(replica)
                .build();
        replica.node.start().join();
        transport.listenFor(replica.node);
        replica.serve(Long.parseLong(arguments[1]));
    }

    private static void report(RaftNodeReport report) {
        if (report.getStatus() == RaftNodeStatus.TERMINATED) {
            say("error terminated");
        } else if (report.getReason() == RaftNodeReport.RaftNodeReportReason.INSTALL_SNAPSHOT) {
            say("installed");
        } else if (report.getReason() == RaftNodeReport.RaftNodeReportReason.ROLE_CHANGE
                && report.getRole() == RaftRole.LEADER) {
            say("leads");
        }
    }

    @Override
    boolean leads(int group) {
        return node.getLocalEndpoint().equals(node.getTerm().getLeaderEndpoint());
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The listener gets both outcomes.
    void propose(int group, byte[] command, Consumer<Boolean> listener) {
        node.replicate(command).whenComplete((result, error) -> listener.accept(error == null));
    }

    @Override
    String describe(int group) {
        return node.getReport().join().getResult().toString();
    }

    @Override
    public Object runOperation(long commitIndex, Object operation) {
        return operation instanceof byte[] command && commands.add(numberOf(ByteBuffer.wrap(command)));
    }

    @Override
    public void takeSnapshot(long commitIndex, Consumer<Object> chunks) {
        for (int chunk = 0; chunk < CHUNKS; chunk++) {
            List<Long> part =
                    commands.subList(commands.size() * chunk / CHUNKS, commands.size() * (chunk + 1) / CHUNKS);
            chunks.accept(part.stream().mapToLong(Long::longValue).toArray());
        }
        say("snapshot");
    }

    @Override
    public void installSnapshot(long commitIndex, List<Object> chunks) {
        commands.clear();
        chunks.forEach(chunk -> LongStream.of((long[]) chunk).forEach(commands::add));
    }

    @Override
    public Object getNewTermOperation() {
        return "new term";
    }
}
