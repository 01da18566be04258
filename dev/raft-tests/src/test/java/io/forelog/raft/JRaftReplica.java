package io.forelog.raft;

import com.alipay.sofa.jraft.Closure;
import com.alipay.sofa.jraft.Iterator;
import com.alipay.sofa.jraft.Node;
import com.alipay.sofa.jraft.RaftGroupService;
import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.core.StateMachineAdapter;
import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.entity.Task;
import com.alipay.sofa.jraft.error.RaftException;
import com.alipay.sofa.jraft.option.NodeOptions;
import com.alipay.sofa.jraft.rpc.RpcServer;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotReader;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotWriter;
import com.alipay.sofa.jraft.util.Describer;
import io.forelog.examples.JRaftCounter;
import io.forelog.jraft.ForelogServiceFactory;
import io.forelog.streams.SharedLog;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A process with one JRaft node for each of 50 groups. Its arguments are a directory, its life, its number and three ports. */
final class JRaftReplica extends Replica {
    static final int GROUPS = 50;

    private final List<Node> nodes = new ArrayList<>();

    private JRaftReplica() {
        super(GROUPS);
    }

    public static void main(String[] arguments) throws IOException {
        List<PeerId> peers = Stream.of(arguments)
                .skip(3)
                .map(port -> new PeerId("127.0.0.1", Integer.parseInt(port)))
                .toList();
        PeerId self = peers.get(Integer.parseInt(arguments[2]));
        ForelogServiceFactory factory =
                new ForelogServiceFactory(SharedLog.open(Path.of(arguments[0], "log"), OPTIONS));
        RpcServer server = JRaftCounter.serverOn(self);
        JRaftReplica replica = new JRaftReplica();
        for (int group = 0; group < GROUPS; group++) {
            NodeOptions options = new NodeOptions();
            options.setServiceFactory(factory);
            options.setLogUri("unused");
            options.setRaftMetaUri("unused");
            options.setSnapshotUri(Path.of(arguments[0], "snapshots-" + group).toString());
            // One group takes none, and so holds old segments.
            options.setSnapshotIntervalSecs(group == 0 ? -1 : 3);
            options.setInitialConf(new Configuration(peers));
            options.setElectionTimeoutMs(1500);
            options.setRpcInstallSnapshotTimeout(10_000);
            options.setFsm(new Listing(replica.applied.get(group)));
            options.setSharedTimerPool(true);
            options.setSharedElectionTimer(true);
            options.setSharedVoteTimer(true);
            options.setSharedStepDownTimer(true);
            options.setSharedSnapshotTimer(true);
            options.getRaftOptions().setDisruptorBufferSize(256);
            replica.nodes.add(new RaftGroupService("group-" + group, self, options, server, true).start(false));
        }
        if (!server.init(null)) {
            throw new IOException("cannot listen on " + self);
        }
        replica.serve(Long.parseLong(arguments[1]));
    }

    @Override
    boolean leads(int group) {
        return nodes.get(group).isLeader(false);
    }

    @Override
    void propose(int group, byte[] command, Consumer<Boolean> listener) {
        nodes.get(group).apply(new Task(ByteBuffer.wrap(command), status -> listener.accept(status.isOk())));
    }

    @Override
    String describe(int group) {
        StringWriter text = new StringWriter();
        nodes.get(group).describe(new Describer.DefaultPrinter(new PrintWriter(text)));
        return text.toString();
    }

    private static final class Listing extends StateMachineAdapter {
        private final List<Long> commands;

        Listing(List<Long> commands) {
            this.commands = commands;
        }

        @Override
        public void onApply(Iterator entries) {
            for (; entries.hasNext(); entries.next()) {
                commands.add(numberOf(entries.getData()));
                if (entries.done() != null) {
                    entries.done().run(Status.OK());
                }
            }
        }

        @Override
        public void onSnapshotSave(SnapshotWriter writer, Closure done) {
            try {
                Files.write(
                        Path.of(writer.getPath(), "commands"),
                        commands.stream().map(String::valueOf).toList());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            writer.addFile("commands");
            done.run(Status.OK());
            say("snapshot");
        }

        @Override
        public boolean onSnapshotLoad(SnapshotReader reader) {
            try {
                List<Long> loaded = Files.readAllLines(Path.of(reader.getPath(), "commands")).stream()
                        .map(Long::valueOf)
                        .toList();
                if (!commands.isEmpty()) {
                    say("installed");
                }
                commands.clear();
                commands.addAll(loaded);
                return true;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public void onLeaderStart(long term) {
            say("leads");
        }

        @Override
        public void onError(RaftException error) {
            say("error " + error);
        }
    }
}
