package io.forelog.cli.output;

import io.forelog.ArchiveStats;
import io.forelog.LogStats;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/**
 * Draws a log from its first sequence to its end.
 *
 * <pre>
 * 0                                                        3000
 * [==============|=======-------|--------------|--------------]
 *         ^ billing      ^ committed
 * </pre>
 *
 * With an archive, the scale starts with its history, and each tier gets a line.
 */
public final class LogDrawing {
    private static final int WIDTH = 60;
    private static final String INDENT = " ".repeat(12);

    private final long first;
    private final long next;

    private LogDrawing(LogStats stats) {
        this.first = start(stats);
        this.next = stats.nextSequence();
    }

    private static long start(LogStats stats) {
        return Math.min(
                stats.firstSequence(),
                stats.archive().map(ArchiveStats::historySequence).orElse(Long.MAX_VALUE));
    }

    /** Returns no lines for an empty log. */
    public static List<String> of(LogStats stats, OptionalLong committed) {
        return start(stats) == stats.nextSequence() ? List.of() : new LogDrawing(stats).draw(stats, committed);
    }

    private List<String> draw(LogStats stats, OptionalLong committed) {
        int start = Math.min(WIDTH - 1, column(stats.firstSequence()));
        StringBuilder bar = new StringBuilder(" ".repeat(start) + "[");
        bar.append("=".repeat(Math.max(0, column(committed.orElse(first)) - bar.length())));
        bar.append("-".repeat(WIDTH - bar.length())).append(']');
        // With more segments than that, the marks would be all there is to see.
        if (stats.segments().size() <= WIDTH / 2) {
            stats.segments().stream()
                    .mapToInt(segment -> column(segment.firstSequence()))
                    .filter(column -> column > start && column < WIDTH)
                    .forEach(column -> bar.setCharAt(column, '|'));
        }
        String ends = first + " ".repeat(WIDTH + 1 - (first + "" + next).length()) + next;
        List<String> lines = new ArrayList<>(List.of("", INDENT + ends, INDENT + bar));
        stats.archive().ifPresent(archive -> {
            lines.add(2, tier("archive", archive.historySequence(), archive.archivedSequence()));
            lines.add(3, tier("local", archive.localSequence(), next));
            lines.set(lines.size() - 1, label("the log") + bar);
        });
        committed.ifPresent(sequence -> lines.add(mark(sequence, "committed")));
        stats.cursors().forEach(cursor -> lines.add(mark(cursor.sequence(), "cursor " + cursor.name())));
        return lines;
    }

    private String tier(String name, long from, long to) {
        int start = Math.min(WIDTH - 1, column(from));
        return from == to
                ? label(name) + "(empty)"
                : label(name) + " ".repeat(start) + "[" + "#".repeat(Math.max(0, column(to) - start - 1)) + "]";
    }

    private static String label(String name) {
        return name + INDENT.substring(name.length());
    }

    private String mark(long sequence, String label) {
        int column = column(sequence);
        return INDENT
                + (column > label.length() + WIDTH / 3
                        ? " ".repeat(column - label.length() - 1) + label + " ^"
                        : " ".repeat(column) + "^ " + label);
    }

    private int column(long sequence) {
        return (int) Math.round((double) (Math.max(first, Math.min(next, sequence)) - first) / (next - first) * WIDTH);
    }
}
