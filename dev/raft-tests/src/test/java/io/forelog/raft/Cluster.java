package io.forelog.raft;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.Reader;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Three processes of a {@link Replica}, and all that they have said. */
final class Cluster implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    /** For each group, the commands that were acknowledged. */
    final Map<Integer, Set<Long>> acknowledged = new ConcurrentHashMap<>();

    /** How often each kind of line was said, and the errors. */
    final Map<String, Integer> counts = new ConcurrentHashMap<>();

    final List<String> errors = new CopyOnWriteArrayList<>();

    private final Class<?> main;
    private final Path directory;
    private final List<String> ports;
    private final Member[] members = new Member[3];
    private int lives;

    private final class Member {
        final Process process;
        final Thread listener = new Thread(this::listen);
        final Map<Integer, String> states = new ConcurrentHashMap<>();
        final Semaphore told = new Semaphore(0);

        Member(int number) throws IOException {
            List<String> command = new ArrayList<>(List.of(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-Xmx512m",
                    "-Duser.home=" + directory, // JRaft's transport keeps logs of its own there.
                    // With its 64 threads busy, JRaft drops the end of a snapshot, and then never takes another.
                    "-Djraft.closure.threadpool.size.max=2000",
                    // Each group that installs a snapshot blocks one of these, and its download needs one more.
                    "-Dbolt.tp.min=" + (JRaftReplica.GROUPS + 20),
                    "-cp",
                    System.getProperty("java.class.path"),
                    main.getName(),
                    homeOf(number).toString(),
                    "" + ++lives,
                    "" + number));
            command.addAll(ports);
            process = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.appendTo(errorFile().toFile()))
                    .start();
            listener.start();
        }

        void order(String line) throws IOException {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        }

        /** A kill may leave half a line, which has no line end. */
        private void listen() {
            try (Reader in = process.inputReader(UTF_8)) {
                StringBuilder line = new StringBuilder();
                for (int next = in.read(); next >= 0; next = in.read()) {
                    if (next == '\n') {
                        hear(line.toString().strip());
                        line.setLength(0);
                    } else {
                        line.append((char) next);
                    }
                }
            } catch (IOException e) {
                errors.add(e.toString());
            }
        }

        private void hear(String line) {
            String[] words = (line + " ").split(" ", 3);
            switch (words[0]) {
                case "ack" ->
                    acknowledged
                            .computeIfAbsent(Integer.valueOf(words[1]), any -> ConcurrentHashMap.newKeySet())
                            .add(Long.valueOf(words[2].strip()));
                case "state" -> states.put(Integer.valueOf(words[1]), words[2].strip());
                case "told" -> told.release();
                case "error" -> errors.add(line);
                default -> {}
            }
            counts.merge(words[0], 1, Integer::sum);
        }
    }

    Cluster(Class<?> main, Path directory) throws IOException {
        this.main = main;
        this.directory = directory;
        this.ports = freePorts();
        for (int number = 0; number < members.length; number++) {
            start(number);
        }
    }

    /** Below those that the system hands out for connections, one of which could take a port while its process is down. */
    static List<String> freePorts() throws IOException {
        List<String> free = new ArrayList<>();
        for (int port = 20_000 + (int) (ProcessHandle.current().pid() % 1000) * 10; free.size() < 3; port++) {
            try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                free.add("" + socket.getLocalPort());
            } catch (BindException e) {
                assertThat(port).as("no free port: %s", e).isLessThan(32_000);
            }
        }
        return free;
    }

    Path homeOf(int number) {
        return directory.resolve("node-" + number);
    }

    Path errorFile() {
        return directory.resolve("errors.txt");
    }

    void start(int number) throws IOException {
        members[number] = new Member(number);
    }

    /** Returns when all that it has said is heard. */
    void kill(int number) throws InterruptedException {
        members[number].process.toHandle().destroyForcibly();
        members[number].process.waitFor();
        members[number].listener.join();
        members[number] = null;
    }

    int count(String kind) {
        return counts.getOrDefault(kind, 0);
    }

    interface Condition {
        boolean holds() throws IOException, InterruptedException;
    }

    void await(String what, Condition condition) throws IOException, InterruptedException {
        long start = System.nanoTime();
        while (!condition.holds()) {
            if (!errors.isEmpty()
                    || System.nanoTime() - start > PATIENCE.toNanos()
                    || Stream.of(members).anyMatch(member -> member != null && !member.process.isAlive())) {
                throw new AssertionError(
                        "waited in vain for " + what + ": " + errors + counts + Files.readString(errorFile()));
            }
            Thread.sleep(100);
        }
    }

    /** Ends the load, and returns each member's commands for each group. */
    List<Map<Integer, String>> states() throws IOException, InterruptedException {
        for (Member member : members) {
            member.order("tell");
        }
        for (Member member : members) {
            await("a state", member.told::tryAcquire);
        }
        return Stream.of(members).map(member -> Map.copyOf(member.states)).toList();
    }

    /** What the members that are up have to say of the groups. */
    String describe(List<Integer> groups) throws IOException, InterruptedException {
        for (int group : groups) {
            for (Member member : members) {
                if (member != null && member.process.isAlive()) {
                    member.order("describe " + group);
                    if (!member.told.tryAcquire(10, TimeUnit.SECONDS)) {
                        errors.add("process " + member.process.pid() + " does not describe group " + group);
                    }
                }
            }
        }
        return errors + Files.readString(errorFile());
    }

    @Override
    public void close() {
        Stream.of(members)
                .filter(Objects::nonNull)
                .forEach(member -> member.process.destroyForcibly().onExit().join());
    }
}
