package io.forelog.streams;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.LogException;
import io.forelog.Options;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a reader of all streams remembers of each never makes it show a dead record, skip a live one or give a wrong name. */
class SeenStreamsTest {
    /** The first two share their slots with the last two. */
    private static final List<String> STREAMS = List.of("a", "b", "dropped", "c", "d");

    private record Added(String stream, long sequence, int bytes) {}

    private final Host host = Host.withDirectory(1, Options.defaults());

    /** The live records that lie ahead of the reader. */
    private final Deque<Added> ahead = new ArrayDeque<>();

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void readerAmongRemovalsGetsExactlyWhatIsAliveAtEachStep(long seed) throws IOException {
        Random random = new Random(seed);
        try (SharedLog log = host.open();
                SharedReader reader = log.readAll(0)) {
            Changes creation = new Changes();
            for (int i = 0; i < SeenStreams.SLOTS + 2; i++) {
                creation.reset(i < 2 ? STREAMS.get(i) : i < SeenStreams.SLOTS ? "idle" + i : STREAMS.get(3 + i % 2), 1);
            }
            log.apply(creation);
            int delivered = 0;
            for (int step = 0; step < 3000; step++) {
                // The reader falls behind and catches up in turns.
                if (random.nextInt(10) < (step / 150 % 2 == 0 ? 2 : 7)) {
                    Added found = reader.next()
                            ? new Added(
                                    reader.stream(),
                                    reader.sequence(),
                                    reader.value().remaining())
                            : null;
                    assertThat(found).as("step %d", step).isEqualTo(ahead.poll());
                    delivered += found == null ? 0 : 1;
                } else {
                    change(log, STREAMS.get(random.nextInt(STREAMS.size())), random, step % 251);
                }
            }
            assertThat(delivered).isGreaterThan(500);
        }
    }

    private void change(SharedLog log, String name, Random random, int bytes) throws LogException {
        LogStream stream = log.stream(name);
        long at = Math.max(stream.firstSequence(), stream.nextSequence() - random.nextInt(8));
        switch (random.nextInt(40)) {
            case 0, 1 -> {
                log.apply(new Changes().trimBefore(name, at));
                ahead.removeIf(added -> added.stream.equals(name) && added.sequence < at);
            }
            case 2, 3 -> {
                log.apply(new Changes().truncateFrom(name, at));
                ahead.removeIf(added -> added.stream.equals(name) && added.sequence >= at);
            }
            case 4 -> {
                log.apply(
                        name.equals("dropped")
                                ? new Changes().drop(name)
                                : new Changes().reset(name, Math.max(0, at + random.nextInt(-9, 10))));
                ahead.removeIf(added -> added.stream.equals(name));
            }
            default -> ahead.add(new Added(name, stream.append(new byte[bytes]), bytes));
        }
    }
}
