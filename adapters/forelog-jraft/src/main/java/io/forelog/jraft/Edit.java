package io.forelog.jraft;

import io.forelog.streams.Changes;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;

/** Turns calls of a log storage into one set of changes, and works out what the storage knows once that is durable. */
final class Edit {
    /** The value with the {@link Numbering}'s jumps, if there are any. */
    static final String JUMPS = "jumps";

    /** Each configuration entry has an empty value with this name and its index, so that a start reads only those entries. */
    static final String CONFIGURATION = "configuration-";

    final Changes changes = new Changes();
    final NavigableSet<Long> addedConfigurations = new TreeSet<>();
    final List<Long> removedConfigurations = new ArrayList<>();
    Numbering numbering;

    /** Entries from this index on have been removed or replaced. */
    long cutIndex = Long.MAX_VALUE;

    private final String stream;
    private final Numbering before;
    private final NavigableSet<Long> configurations;

    /** The set of the indexes of configuration entries is only read. */
    Edit(String stream, Numbering numbering, NavigableSet<Long> configurations) {
        this.stream = stream;
        this.before = numbering;
        this.numbering = numbering;
        this.configurations = configurations;
        changes.expectNext(stream, numbering.next()); // Two nodes of one group must not share a log.
    }

    /** An index that the log has already takes the place of that entry and all after it. */
    void append(long index, byte[] entry, boolean isConfiguration) {
        truncateFrom(index);
        if (numbering.isEmpty() && numbering.indexOf(numbering.next()) != index) {
            reset(index);
        }
        numbering = numbering.with(index);
        changes.add(stream, entry);
        if (isConfiguration) {
            addedConfigurations.add(index);
            changes.put(stream, CONFIGURATION + index, new byte[0]);
        }
    }

    void truncateFrom(long index) {
        long end = numbering.sequenceFrom(index);
        if (end == numbering.next()) {
            return;
        }
        if (end == numbering.first()) {
            reset(numbering.indexOf(end));
        } else {
            changes.truncateFrom(stream, end);
            numbering = numbering.keeping(numbering.first(), end);
            cutIndex = Math.min(cutIndex, index);
            forgetConfigurations(index, Long.MAX_VALUE);
        }
    }

    /** The index may lie past the end. */
    void trimBefore(long index) {
        long start = numbering.sequenceFrom(index);
        if (start == numbering.next()) {
            reset(Math.max(index, numbering.indexOf(numbering.first())));
        } else {
            changes.trimBefore(stream, start);
            numbering = numbering.keeping(start, numbering.next());
            forgetConfigurations(0, Math.max(0, index));
        }
    }

    void reset(long index) {
        changes.reset(stream, index);
        numbering = Numbering.startingAt(index);
        cutIndex = 0;
        forgetConfigurations(0, Long.MAX_VALUE);
    }

    private void forgetConfigurations(long from, long to) {
        List<Long> going = new ArrayList<>(configurations.subSet(from, to));
        going.addAll(addedConfigurations.subSet(from, to));
        going.forEach(index -> changes.remove(stream, CONFIGURATION + index));
        going.forEach(addedConfigurations::remove);
        removedConfigurations.addAll(going);
    }

    Changes finish() {
        if (numbering.jumps().equals(before.jumps())) {
            return changes;
        }
        return numbering.jumps().isEmpty()
                ? changes.remove(stream, JUMPS)
                : changes.put(stream, JUMPS, numbering.encodeJumps());
    }
}
