package io.forelog.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A relay on the loopback address in front of an S3 server. A test decides what becomes of each request. */
final class Relay implements AutoCloseable {
    /** The head of a request, which a rule may change. Only headers that are not signed can be. */
    static final class Request {
        String head;

        boolean is(String method, String pathPattern) {
            return head.matches("(?s)" + method + " " + pathPattern + "(\\?\\S*)? HTTP.*");
        }

        String header(String name) {
            Matcher line = Pattern.compile("(?im)^" + name + ": *(.*)$").matcher(head);
            return line.find() ? line.group(1) : "";
        }
    }

    sealed interface Fate {}

    /** Passes the request on, and changes the head of the reply. */
    record Pass(UnaryOperator<String> reply) implements Fate {}

    /** Answers with an error of its own. */
    record Refuse(int status, String code, String headers) implements Fate {}

    enum Break implements Fate {
        /** Reads no more of the request, and keeps the connection. */
        STALL,
        /** Reads it slowly, and passes it on. */
        TRICKLE,
        /** Ends the connection before the request has arrived. */
        CUT,
        /** Passes it on, and ends the connection in the middle of the reply's head. */
        CUT_REPLY
    }

    static final Fate PASS = new Pass(UnaryOperator.identity());

    volatile Function<Request, Fate> rule = request -> PASS;

    private final ServerSocket listener = new ServerSocket();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final int serverPort;

    Relay(URI server) throws IOException {
        serverPort = server.getPort();
        listener.setReceiveBufferSize(64 << 10);
        listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 200);
        threads.execute(this::accept);
    }

    URI endpoint() {
        return URI.create("http://127.0.0.1:" + listener.getLocalPort());
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                sockets.add(client);
                threads.execute(() -> serve(client));
            }
        } catch (IOException e) {
            threads.shutdownNow(); // It was closed.
        }
    }

    /** Serves one request, and has both sides close the connection after it. */
    private void serve(Socket client) {
        try (client) {
            InputStream in = new BufferedInputStream(client.getInputStream());
            Request request = new Request();
            request.head = headOf(in);
            Fate fate = rule.apply(request);
            if (fate == Break.STALL) {
                new CountDownLatch(1).await();
            } else if (fate != Break.CUT) {
                byte[] body = bodyOf(request, in, fate == Break.TRICKLE);
                client.getOutputStream()
                        .write(fate instanceof Refuse refusal ? errorOf(refusal) : replyTo(request, body, fate));
            }
        } catch (IOException | InterruptedException e) {
            // The client has given up, or the test is over.
        } finally {
            sockets.remove(client);
        }
    }

    private static String headOf(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n", Math.max(0, head.length() - 4)) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException();
            }
            head.append((char) next);
        }
        return head.toString();
    }

    private static String closing(String head) {
        return head.replaceAll("(?im)^(connection|expect):.*\r\n", "")
                .replaceFirst("\r\n", "\r\nConnection: close\r\n");
    }

    private static byte[] bodyOf(Request request, InputStream in, boolean slowly)
            throws IOException, InterruptedException {
        byte[] body = new byte[Integer.parseInt("0" + request.header("Content-Length"))];
        for (int at = 0; at < body.length; at += 1 << 20) {
            in.readNBytes(body, at, Math.min(1 << 20, body.length - at));
            Thread.sleep(slowly ? 100 : 0);
        }
        return body;
    }

    private byte[] replyTo(Request request, byte[] body, Fate fate) throws IOException {
        try (Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            server.getOutputStream().write(closing(request.head).getBytes(ISO_8859_1));
            server.getOutputStream().write(body);
            InputStream in = new BufferedInputStream(server.getInputStream());
            String head = closing(headOf(in));
            if (fate == Break.CUT_REPLY) {
                return "HTTP/1".getBytes(ISO_8859_1);
            }
            ByteArrayOutputStream reply = new ByteArrayOutputStream();
            reply.write((fate instanceof Pass pass ? pass.reply.apply(head) : head).getBytes(ISO_8859_1));
            in.transferTo(reply);
            return reply.toByteArray();
        }
    }

    private static byte[] errorOf(Refuse refusal) {
        String xml = "<Error><Code>" + refusal.code + "</Code><Message>refused</Message></Error>";
        return ("HTTP/1.1 " + refusal.status + " No\r\nConnection: close\r\n" + refusal.headers + "Content-Length: "
                        + xml.length() + "\r\n\r\n" + xml)
                .getBytes(ISO_8859_1);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
