package io.forelog.raft;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Options;
import io.forelog.streams.SharedLog;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills real Raft nodes at random under load. {@code -Dforelog.kills=50} is the long run, and {@code -Dforelog.seed=S} another order. */
@Tag("heavy")
class KilledClustersTest {
    private static final int KILLS = Integer.getInteger("forelog.kills", 4);

    @TempDir
    Path directory;

    private final Random random = new Random(Long.getLong("forelog.seed", 1));

    @Test
    void jraftLosesNoAcknowledgedCommand() throws Exception {
        run(JRaftReplica.class, JRaftReplica.GROUPS);
    }

    @Test
    void microRaftLosesNoAcknowledgedCommand() throws Exception {
        run(MicroRaftReplica.class, 1);
    }

    private void run(Class<?> main, int groups) throws Exception {
        try (Cluster cluster = new Cluster(main, directory)) {
            cluster.await(
                    "all groups and a snapshot",
                    () -> cluster.acknowledged.size() == groups && cluster.count("snapshot") > 0);
            int outages = 0;
            for (int kill = 0; kill < KILLS; kill++) {
                // Only when all three go does nothing but their disks remember.
                boolean all = kill == KILLS - 1 || random.nextInt(5) == 0;
                List<Integer> victims = all ? List.of(0, 1, 2) : List.of(random.nextInt(3));
                for (int victim : victims) {
                    cluster.kill(victim);
                }
                if (!all && random.nextBoolean()) {
                    awaitProgress(cluster); // The others go on, so that it has to catch up.
                }
                for (int victim : victims) {
                    cluster.start(victim);
                }
                outages += all ? 1 : 0;
                awaitProgress(cluster);
                Thread.sleep(random.nextInt(3000));
            }
            AtomicReference<Map<Integer, String>> agreed = new AtomicReference<>();
            cluster.await("replicas that agree and have every acknowledged command", () -> {
                List<Map<Integer, String>> states = cluster.states();
                agreed.set(states.get(0));
                return Set.copyOf(states).size() == 1 && hasAll(states.get(0), cluster.acknowledged);
            });
            assertThat(agreed.get())
                    .hasSize(groups)
                    .allSatisfy((group, commands) ->
                            assertThat(commandsIn(commands)).doesNotHaveDuplicates());
            assertThat(cluster.errors).isEmpty();
            assertThat(cluster.count("leads")).isGreaterThan(groups);
            for (int number = 0; number < 3; number++) {
                assertThat(SharedLog.verify(
                                        cluster.homeOf(number).resolve("log").toString(), Options.defaults())
                                .damage())
                        .isEmpty();
            }
            System.out.println(main.getSimpleName() + ": " + KILLS + " kills, " + outages + " of all three; "
                    + new TreeMap<>(cluster.counts));
        }
    }

    /** Waits until every group has acknowledged more, and some hundred commands in all. */
    private static void awaitProgress(Cluster cluster) throws IOException, InterruptedException {
        Map<Integer, Integer> before = new HashMap<>();
        cluster.acknowledged.forEach((group, commands) -> before.put(group, commands.size()));
        int total = cluster.count("ack");
        Supplier<List<Integer>> stalled = () -> before.keySet().stream()
                .filter(group -> cluster.acknowledged.get(group).size() == before.get(group))
                .toList();
        try {
            cluster.await(
                    "progress",
                    () -> cluster.count("ack") > total + 500 && stalled.get().isEmpty());
        } catch (AssertionError e) {
            throw new AssertionError("groups " + stalled.get() + " stand still: " + cluster.describe(stalled.get()), e);
        }
    }

    private static List<Long> commandsIn(String state) {
        return state.isEmpty()
                ? List.of()
                : Stream.of(state.split(",", -1)).map(Long::valueOf).toList();
    }

    private static boolean hasAll(Map<Integer, String> states, Map<Integer, Set<Long>> acknowledged) {
        return acknowledged.entrySet().stream()
                .allMatch(group -> new HashSet<>(commandsIn(states.get(group.getKey()))).containsAll(group.getValue()));
    }
}
