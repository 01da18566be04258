package io.forelog.raft;

import io.forelog.examples.JavaSerialization;
import io.microraft.RaftEndpoint;
import io.microraft.RaftNode;
import io.microraft.model.message.RaftMessage;
import io.microraft.persistence.RaftStoreSerializer;
import io.microraft.transport.Transport;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;

/** Carries MicroRaft's messages between processes on this machine. A member's name is its port. What cannot be sent is dropped. */
final class LoopbackTransport implements Transport {
    private static final RaftStoreSerializer.Serializer<RaftMessage> MESSAGES = JavaSerialization.of(RaftMessage.class);

    private final Map<RaftEndpoint, BlockingQueue<RaftMessage>> queues = new ConcurrentHashMap<>();

    private interface Loop {
        void run() throws IOException, InterruptedException;
    }

    private static void start(Loop loop) {
        Thread thread = new Thread(() -> {
            try {
                loop.run();
            } catch (IOException | InterruptedException e) {
                // The other end was killed.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private static int portOf(RaftEndpoint member) {
        return Integer.parseInt((String) member.getId());
    }

    void listenFor(RaftNode node) throws IOException {
        ServerSocket server = new ServerSocket(portOf(node.getLocalEndpoint()), 50, InetAddress.getLoopbackAddress());
        start(() -> {
            while (true) {
                Socket socket = server.accept();
                start(() -> receive(socket, node));
            }
        });
    }

    private static void receive(Socket socket, RaftNode node) throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()))) {
            while (true) {
                byte[] message = new byte[in.readInt()];
                in.readFully(message);
                node.handle(MESSAGES.deserialize(message));
            }
        }
    }

    @Override
    public void send(RaftEndpoint target, RaftMessage message) {
        boolean unused =
                queues.computeIfAbsent(target, LoopbackTransport::connect).offer(message);
    }

    private static BlockingQueue<RaftMessage> connect(RaftEndpoint target) {
        BlockingQueue<RaftMessage> queue = new ArrayBlockingQueue<>(1000);
        start(() -> {
            while (true) {
                try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), portOf(target))) {
                    socket.setTcpNoDelay(true);
                    while (true) {
                        byte[] message = MESSAGES.serialize(queue.take());
                        socket.getOutputStream()
                                .write(ByteBuffer.allocate(Integer.BYTES + message.length)
                                        .putInt(message.length)
                                        .put(message)
                                        .array());
                    }
                } catch (IOException e) {
                    queue.clear();
                    Thread.sleep(50);
                }
            }
        });
        return queue;
    }

    @Override
    public boolean isReachable(RaftEndpoint endpoint) {
        return true;
    }
}
