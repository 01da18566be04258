package io.forelog.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.alipay.sofa.jraft.JRaftServiceFactory;
import com.alipay.sofa.jraft.conf.ConfigurationManager;
import com.alipay.sofa.jraft.core.DefaultJRaftServiceFactory;
import com.alipay.sofa.jraft.entity.EnumOutter;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.option.LogStorageOptions;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import io.forelog.bench.Results.Workload;
import io.forelog.jraft.ForelogServiceFactory;
import io.forelog.streams.SharedLog;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The calls of JRaft's log storage with entries of 256 bytes, against its own storage with its defaults: a RocksDB for each group. */
final class JRaftCalls {
    static final String OWN = "JRaft's RocksDB";
    static final Workload APPENDS = new Workload("JRaft appendEntries of 4, 1 group", "entries/s");
    static final Workload GROUPS_APPEND = new Workload("JRaft appendEntries of 4, 50 groups", "entries/s");
    static final Workload ENTRIES = new Workload("JRaft getEntry in order, 1 group", "entries/s");
    static final Workload GROUPS_ENTRIES = new Workload("JRaft getEntry in order, 50 groups", "entries/s");
    static final Workload TERMS = new Workload("JRaft getTerm of the last 1,000 entries", "calls/s");
    static final Workload TRUNCATIONS = new Workload("JRaft truncateSuffix, then appendEntry", "pairs/s");
    static final Workload RESTART = new Workload("JRaft restart, 200,000 entries", "ms");

    private static final List<Workload> ALL =
            List.of(APPENDS, GROUPS_APPEND, ENTRIES, GROUPS_ENTRIES, TERMS, TRUNCATIONS, RESTART);
    private static final List<String> CONTENDERS = List.of(Contender.FORELOG.title, OWN);
    private static final byte[] VALUE = Bench.value(256);
    private static final int BATCH = 4;
    private static final int FILLED = 200_000;

    private JRaftCalls() {}

    /** In a JVM whose class path starts with the RocksDB that JRaft was built for. */
    static void run(Bench bench) throws Exception {
        List<String> command =
                Child.command(Child.ownFlags(), JRaftCalls.class, bench.directory("jraft"), 2 * bench.rounds - 1);
        Path classes = Path.of(JRaftCalls.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        int at = command.indexOf("-cp") + 1;
        command.set(at, classes.resolveSibling("rocksdb-of-jraft.jar") + File.pathSeparator + command.get(at));
        ALL.forEach(workload -> CONTENDERS.forEach(contender -> bench.results.series(workload, contender)));
        Process child = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        child.inputReader(UTF_8)
                .lines()
                .map(line -> line.split("\t", -1))
                .forEach(fields -> bench.results.add(
                        ALL.get(Integer.parseInt(fields[0])), fields[1], Double.parseDouble(fields[2])));
        if (child.waitFor() != 0) {
            throw new IOException("the JVM for JRaft has failed");
        }
    }

    /** The storages of some groups. */
    private static final class Groups implements AutoCloseable {
        final List<LogStorage> storages = new ArrayList<>();
        private final @Nullable SharedLog shared;

        Groups(String contender, Path directory, int count) throws IOException {
            Files.createDirectories(directory);
            shared = contender.equals(OWN) ? null : SharedLog.open(directory);
            JRaftServiceFactory factory =
                    shared == null ? new DefaultJRaftServiceFactory() : new ForelogServiceFactory(shared);
            for (int group = 0; group < count; group++) {
                LogStorageOptions options = new LogStorageOptions();
                options.setGroupId("group-" + group);
                options.setConfigurationManager(new ConfigurationManager());
                options.setLogEntryCodecFactory(factory.createLogEntryCodecFactory());
                LogStorage storage = factory.createLogStorage(
                        directory.resolve("group-" + group).toString(), new RaftOptions());
                require(storage.init(options));
                storages.add(storage);
            }
        }

        @Override
        public void close() throws IOException {
            storages.forEach(LogStorage::shutdown);
            if (shared != null) {
                shared.close();
            }
        }
    }

    private static void require(boolean succeeded) {
        if (!succeeded) {
            throw new IllegalStateException("a call has failed");
        }
    }

    private static void append(LogStorage storage, long first, int count) {
        List<LogEntry> entries = new ArrayList<>();
        for (long index = first; index < first + count; index++) {
            LogEntry entry = new LogEntry(EnumOutter.EntryType.ENTRY_TYPE_DATA);
            entry.setId(new LogId(index, 1 + index / 300));
            entry.setData(ByteBuffer.wrap(VALUE));
            entries.add(entry);
        }
        require(storage.appendEntries(entries) == count);
    }

    /** Prints a line for each figure. The first round warms up. */
    public static void main(String[] arguments) throws Exception {
        for (int round = -1; round < Integer.parseInt(arguments[1]); round++) {
            boolean counts = round >= 0;
            Path directory = Path.of(arguments[0]);
            Bench.inTurns(1, CONTENDERS, contender -> {
                Map<Workload, Double> figures = new HashMap<>();
                measureOneGroup(contender, directory, figures);
                measureManyGroups(contender, directory.resolve("many"), figures);
                Bench.remove(directory);
                if (counts) {
                    figures.forEach((workload, figure) ->
                            System.out.println(ALL.indexOf(workload) + "\t" + contender + "\t" + figure));
                }
            });
        }
        System.exit(0);
    }

    private interface Call {
        void make(long number);
    }

    private static double rateFor(long nanos, Call call) {
        long start = System.nanoTime();
        long calls = 0;
        while (calls % 16 != 0 || System.nanoTime() - start < nanos) {
            call.make(calls++);
        }
        return calls * 1e9 / (System.nanoTime() - start);
    }

    @SuppressWarnings("deprecation")
    private static void measureOneGroup(String contender, Path directory, Map<Workload, Double> figures)
            throws IOException {
        try (Groups groups = new Groups(contender, directory.resolve("appends"), 1)) {
            LogStorage storage = groups.storages.get(0);
            figures.put(APPENDS, BATCH * rateFor(Appends.TURN_NANOS, call -> append(storage, 1 + BATCH * call, BATCH)));
            append(storage, storage.getLastLogIndex() + 1, 1000); // A slow turn may have left fewer.
            long last = storage.getLastLogIndex();
            figures.put(
                    TERMS,
                    rateFor(Appends.TURN_NANOS / 4, call -> require(storage.getTerm(last - call * 7 % 1000) > 0)));
            figures.put(TRUNCATIONS, rateFor(Appends.TURN_NANOS / 4, call -> {
                require(storage.truncateSuffix(last - 1));
                append(storage, last, 1);
            }));
        }
        try (Groups groups = new Groups(contender, directory.resolve("filled"), 1)) {
            for (int index = 1; index <= FILLED; index += 100) {
                append(groups.storages.get(0), index, 100);
            }
            figures.put(ENTRIES, readAll(groups));
        }
        long start = System.nanoTime();
        try (Groups groups = new Groups(contender, directory.resolve("filled"), 1)) {
            LogStorage storage = groups.storages.get(0);
            require(storage.getFirstLogIndex() == 1
                    && storage.getEntry(storage.getLastLogIndex()).getId().getIndex() == FILLED);
            figures.put(RESTART, (System.nanoTime() - start) / 1e6);
        }
    }

    /** Each group has a thread, as in JRaft, so their entries end up interleaved. */
    private static void measureManyGroups(String contender, Path directory, Map<Workload, Double> figures)
            throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try (Groups groups = new Groups(contender, directory, 50)) {
            long start = System.nanoTime();
            for (Future<Double> done : threads.invokeAll(groups.storages.stream()
                    .<Callable<Double>>map(storage ->
                            () -> rateFor(2 * Appends.TURN_NANOS, call -> append(storage, 1 + BATCH * call, BATCH)))
                    .toList())) {
                done.get();
            }
            long nanos = System.nanoTime() - start;
            figures.put(
                    GROUPS_APPEND,
                    groups.storages.stream()
                                    .mapToLong(LogStorage::getLastLogIndex)
                                    .sum()
                            * 1e9
                            / nanos);
            figures.put(GROUPS_ENTRIES, readAll(groups));
        } finally {
            threads.shutdown();
        }
    }

    private static double readAll(Groups groups) {
        long start = System.nanoTime();
        long entries = 0;
        for (LogStorage storage : groups.storages) {
            for (long index = 1, last = storage.getLastLogIndex(); index <= last; index++, entries++) {
                require(storage.getEntry(index).getData().remaining() == VALUE.length);
            }
        }
        return entries * 1e9 / (System.nanoTime() - start);
    }
}
