package io.forelog.format;

import java.util.ArrayList;
import java.util.List;

/**
 * Remembers where a log was cut, so that a reader who knows an earlier {@link #count} can tell whether records that
 * it has passed were replaced.
 *
 * @param cuts in rising order of number and of sequence: a cut makes earlier, higher ones irrelevant
 */
public record Truncations(List<Cut> cuts) {
    public static final Truncations NONE = new Truncations(List.of());

    static final int MOST_CUTS = 64;

    /** The log's truncation with this number, counted from 1, removed this sequence and all after it. */
    public record Cut(long number, long sequence) {}

    public long count() {
        return cuts.isEmpty() ? 0 : cuts.get(cuts.size() - 1).number();
    }

    /** The lowest sequence removed since there were that many truncations, or {@code Long.MAX_VALUE}. */
    public long lowestCutSince(long earlierCount) {
        for (Cut cut : cuts) {
            if (cut.number() > earlierCount) {
                return cut.sequence();
            }
        }
        return Long.MAX_VALUE;
    }

    /** Whether a cut there would make this forget where an earlier one was. */
    public boolean isBlurredBy(long sequence) {
        return cuts.size() == MOST_CUTS && cuts.get(MOST_CUTS - 1).sequence() < sequence;
    }

    public Truncations add(long sequence) {
        return add(sequence, count());
    }

    /** Adds a cut whose number lies past that count too. */
    public Truncations add(long sequence, long knownCount) {
        List<Cut> next = new ArrayList<>(cuts);
        next.removeIf(cut -> cut.sequence() >= sequence);
        next.add(new Cut(Math.max(count(), Math.min(knownCount, Long.MAX_VALUE >> 2)) + 1, sequence));
        if (next.size() > MOST_CUTS) {
            // Merge the two oldest. A reader that far behind may get a false alarm, but never misses a true one.
            Cut oldest = next.remove(0);
            next.set(0, new Cut(next.get(0).number(), oldest.sequence()));
        }
        return new Truncations(List.copyOf(next));
    }
}
