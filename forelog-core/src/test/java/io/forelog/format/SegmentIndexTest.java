package io.forelog.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.format.SegmentIndex.Span;
import io.forelog.storage.SegmentId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SegmentIndexTest {
    private static SegmentEntry endingAt(Span frame) {
        return new SegmentEntry(
                new SegmentId(1, 0),
                false,
                0,
                frame.sequence(),
                frame.start(),
                frame.highestTimestampBefore(),
                0,
                Packing.PLAIN,
                0);
    }

    private static void add(SegmentIndex index, List<Span> frames) {
        frames.forEach(frame -> index.add(frame.sequence(), frame.start(), frame.highestTimestampBefore()));
    }

    @Test
    void everyEntryIsFoundAsItWasAddedAlsoAfterCompletingAndStoring() throws FormatException {
        Random random = new Random(1);
        for (int round = 0; round < 50; round++) {
            List<Span> frames = new ArrayList<>();
            Span frame = new Span(0, 0, 8192, Long.MIN_VALUE);
            for (int left = 2 + random.nextInt(200); left > 0; left--) {
                long timestamp = Math.max(frame.highestTimestampBefore(), random.nextLong() >> random.nextInt(64));
                long end = frame.end() + 4096 + 8L * random.nextInt(1 << random.nextInt(20));
                frame = new Span(
                        frame.sequence() + 1 + (random.nextLong() >>> (9 + random.nextInt(55))),
                        frame.end(),
                        end,
                        timestamp);
                frames.add(frame);
            }
            int split = random.nextInt(frames.size());
            SegmentIndex before = new SegmentIndex();
            add(before, frames.subList(0, split + 1));
            SegmentIndex index = SegmentIndex.after(endingAt(frames.get(split)));
            add(index, frames.subList(split, frames.size()));
            assertThat(index.isWhole()).isFalse();
            index.completeWith(before);

            Span end = new Span(Long.MAX_VALUE, frame.end(), 0, 0);
            SegmentIndex stored = SegmentIndex.decode(ByteBuffer.wrap(index.encode()), endingAt(end));
            for (Span each : frames.subList(0, frames.size() - 1)) {
                assertThat(stored.spanOf(each.sequence())).isEqualTo(each);
                assertThat(stored.spanOf(each.sequence() - 1).end()).isEqualTo(each.start());
                assertThat(stored.spanReaching(each.highestTimestampBefore()).start())
                        .isLessThan(each.start());
            }
            assertThat(stored.spanOf(Long.MAX_VALUE).end()).isEqualTo(Long.MAX_VALUE);
        }
    }
}
