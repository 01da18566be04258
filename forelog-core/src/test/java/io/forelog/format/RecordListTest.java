package io.forelog.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.storage.SegmentId;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class RecordListTest {
    @Test
    void batchNeverTakesMoreThanItsEstimateAndHardlyLess() {
        Random random = new Random(1);
        RecordList batch = new RecordList();
        for (int round = 0; round < 2000; round++) {
            SegmentHeader header = new SegmentHeader(new UUID(0, 0), new SegmentId(1, 0), false, 0, 0, null, 0);
            BodyEncoder encoder = new BodyEncoder(new SegmentLayout(header, Packing.PLAIN, 1));
            int longest = 1 << random.nextInt(17);
            int timing = random.nextInt(3);
            batch.clear();
            for (int left = random.nextInt(1 + Math.min(3000, 300_000 / longest)); left > 0; left--) {
                batch.add(
                        part(random, longest),
                        part(random, longest),
                        timing == 2 ? random.nextBoolean() : timing == 1,
                        random.nextLong() >> random.nextInt(64));
            }
            encoder.reserve(batch.mostBytes(), 0);
            batch.encode(encoder, 0, random.nextLong());
            int taken = encoder.cut().draftBytes() - SegmentHeader.BYTES;
            assertThat(taken).isLessThanOrEqualTo(batch.mostBytes());
            if (timing < 2) {
                assertThat(batch.mostBytes()).isLessThan((int) (taken * 1.02) + 150);
            }
        }
    }

    private static byte[] part(Random random, int longest) {
        return random.nextInt(4) == 0 ? null : new byte[random.nextInt(longest)];
    }
}
