package io.forelog.jraft;

import static java.util.Objects.requireNonNull;

import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.conf.ConfigurationEntry;
import com.alipay.sofa.jraft.entity.EnumOutter;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.codec.LogEntryCodecFactory;
import com.alipay.sofa.jraft.entity.codec.LogEntryDecoder;
import com.alipay.sofa.jraft.entity.codec.LogEntryEncoder;
import com.alipay.sofa.jraft.error.LogEntryCorruptedException;
import com.alipay.sofa.jraft.option.LogStorageOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import io.forelog.LogException;
import io.forelog.NoSuchRecordException;
import io.forelog.streams.LogStream;
import io.forelog.streams.SharedLog;
import java.io.IOException;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A node's log, as the records of its group's stream. Reads never wait for a sync. */
final class StreamLogStorage implements LogStorage {
    /** JRaft hands over many entries at once, however large. Each must fit the batch limit, but not all together. */
    private static final int MOST_SET_BYTES = 1 << 20;

    /** What there is between an {@code init} and a {@code shutdown}. */
    private record Session(
            LogStream stream,
            LogEntryEncoder encoder,
            LogEntryDecoder decoder,
            Prefetching records,
            RecentTerms terms) {}

    private final SharedLog shared;
    private final String uri;

    // Guarded by `changing`; the volatile ones are also read without.
    private final ReentrantLock changing = new ReentrantLock();
    private final NavigableSet<Long> configurations = new TreeSet<>();
    private volatile @Nullable Session session;
    private volatile Numbering numbering = Numbering.startingAt(0);

    /**
     * JRaft checks that it has an index, and reads the entry without its lock. If a removal comes between the two, it stops the node as
     * corrupt. So a removal lets the reads that have begun end first.
     */
    private final ReentrantReadWriteLock reading = new ReentrantReadWriteLock();

    StreamLogStorage(SharedLog shared, String uri) {
        this.shared = shared;
        this.uri = uri;
    }

    @Override
    public boolean init(LogStorageOptions options) {
        changing.lock();
        try {
            if (session == null) {
                open(options);
            }
            return true;
        } catch (IOException | RuntimeException e) {
            session = null;
            return Groups.failed("open the log for " + uri, e);
        } finally {
            changing.unlock();
        }
    }

    private void open(LogStorageOptions options) throws IOException {
        LogStream stream = Groups.streamOf(shared, options.getGroupId(), uri);
        LogEntryCodecFactory codecs = options.getLogEntryCodecFactory();
        numbering = Numbering.decode(stream.firstSequence(), stream.nextSequence(), stream.get(Edit.JUMPS));
        session = new Session(stream, codecs.encoder(), codecs.decoder(), new Prefetching(stream), new RecentTerms());
        configurations.clear();
        for (String name : stream.valueNames()) {
            if (name.startsWith(Edit.CONFIGURATION)) {
                configurations.add(Long.parseLong(name.substring(Edit.CONFIGURATION.length())));
            }
        }
        for (long index : configurations) {
            options.getConfigurationManager()
                    .add(configurationIn(requireNonNull(getEntry(index), "a configuration entry is gone")));
        }
    }

    private static ConfigurationEntry configurationIn(LogEntry entry) {
        Configuration old = entry.getOldPeers() == null
                ? new Configuration()
                : new Configuration(entry.getOldPeers(), entry.getOldLearners());
        return new ConfigurationEntry(
                entry.getId().copy(), new Configuration(entry.getPeers(), entry.getLearners()), old);
    }

    @Override
    public void shutdown() {
        changing.lock();
        try {
            session = null;
        } finally {
            changing.unlock();
        }
    }

    @Override
    public long getFirstLogIndex() {
        Numbering now = numbering;
        return now.isEmpty() ? Math.max(1, now.first()) : now.indexOf(now.first());
    }

    /** One below the first, if the log is empty. */
    @Override
    public long getLastLogIndex() {
        Numbering now = numbering;
        return now.isEmpty() ? Math.max(0, now.first() - 1) : now.indexOf(now.next() - 1);
    }

    /** An entry that cannot be read is an exception. JRaft would take null for an entry of term 0, and vote or truncate by that. */
    @Override
    public @Nullable LogEntry getEntry(long index) {
        reading.readLock().lock();
        try {
            return read(index);
        } finally {
            reading.readLock().unlock();
        }
    }

    private @Nullable LogEntry read(long index) {
        Session open = session;
        Numbering now = numbering;
        if (open == null || !now.has(index)) {
            return null;
        }
        LogEntry entry;
        try {
            entry = open.decoder.decode(open.records.read(now.sequenceFrom(index)));
        } catch (NoSuchRecordException e) {
            requireRemoved(now, e);
            return null;
        } catch (LogException e) {
            throw new LogEntryCorruptedException(e.getMessage(), e);
        }
        if (entry == null) {
            throw new LogEntryCorruptedException(open.stream + " has no entry that JRaft can decode at index " + index);
        }
        return entry;
    }

    /** A change since that was seen may have removed the entry. Otherwise it was lost. */
    @SuppressWarnings("ReferenceEquality")
    private void requireRemoved(Numbering seen, NoSuchRecordException error) {
        if (!changing.isLocked() && numbering == seen) {
            throw new LogEntryCorruptedException(error.getMessage(), error);
        }
    }

    @Override
    @Deprecated
    public long getTerm(long index) {
        Session open = session;
        long term = open == null || !numbering.has(index) ? 0 : open.terms.of(index);
        if (term != RecentTerms.UNKNOWN) {
            return term;
        }
        LogEntry entry = getEntry(index);
        return entry == null ? 0 : entry.getId().getTerm();
    }

    @Override
    public boolean appendEntry(LogEntry entry) {
        return appendEntries(List.of(entry)) == 1;
    }

    @Override
    public int appendEntries(@Nullable List<LogEntry> entries) {
        if (entries == null || entries.isEmpty()) {
            return 0;
        }
        int done = 0;
        while (done < entries.size()) {
            int end = done;
            for (long bytes = 0;
                    end < entries.size() && (end == done || bytes + bytesOf(entries.get(end)) <= MOST_SET_BYTES);
                    end++) {
                bytes += bytesOf(entries.get(end));
            }
            if (!change("append to", entries.subList(done, end), edit -> {})) {
                break;
            }
            done = end;
        }
        return done;
    }

    private static int bytesOf(LogEntry entry) {
        return entry.getData() == null ? 0 : entry.getData().remaining();
    }

    @Override
    public boolean truncatePrefix(long firstIndexKept) {
        return change("trim", List.of(), edit -> edit.trimBefore(firstIndexKept));
    }

    @Override
    public boolean truncateSuffix(long lastIndexKept) {
        return lastIndexKept == Long.MAX_VALUE
                || change("truncate", List.of(), edit -> edit.truncateFrom(lastIndexKept + 1));
    }

    /** The entry with that index stays, if there is one, as in JRaft's own storage. Unlike there, none is made up. */
    @Override
    public boolean reset(long nextLogIndex) {
        if (nextLogIndex <= 0) {
            throw new IllegalArgumentException("the next index must be positive, not " + nextLogIndex);
        }
        return change("reset", List.of(), edit -> {
            if (edit.numbering.has(nextLogIndex)) {
                edit.truncateFrom(nextLogIndex + 1);
                edit.trimBefore(nextLogIndex);
            } else {
                edit.reset(nextLogIndex);
            }
        });
    }

    @SuppressWarnings("LockNotBeforeTry")
    private void awaitReads() {
        reading.writeLock().lock();
        reading.writeLock().unlock();
    }

    /** Makes the removals, and then appends the entries. */
    private boolean change(String verb, List<LogEntry> entries, Consumer<Edit> removals) {
        changing.lock();
        try {
            Session open = requireNonNull(session, "the storage is not initialised");
            Edit edit = new Edit(open.stream.name(), numbering, configurations);
            removals.accept(edit);
            for (LogEntry entry : entries) {
                edit.append(
                        entry.getId().getIndex(),
                        open.encoder.encode(entry),
                        entry.getType() == EnumOutter.EntryType.ENTRY_TYPE_CONFIGURATION);
            }
            if (entries.isEmpty()) {
                awaitReads();
            }
            shared.apply(edit.finish());
            if (edit.cutIndex != Long.MAX_VALUE) {
                open.records.forget();
                open.terms.forgetFrom(edit.cutIndex);
            }
            entries.forEach(entry ->
                    open.terms.add(entry.getId().getIndex(), entry.getId().getTerm()));
            edit.removedConfigurations.forEach(configurations::remove);
            configurations.addAll(edit.addedConfigurations);
            numbering = edit.numbering;
            return true;
        } catch (LogException | RuntimeException e) {
            return Groups.failed(verb + " the log for " + uri, e);
        } finally {
            changing.unlock();
        }
    }
}
