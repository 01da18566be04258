package io.forelog.state;

import io.forelog.storage.Appender;
import io.forelog.storage.Segment;
import io.forelog.storage.SegmentId;
import io.forelog.storage.Storage;
import io.forelog.storage.Versioned;
import java.io.IOException;
import java.util.Collection;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An owner's storage, which changes nothing once the log is no longer that owner's. */
final class GuardedStorage extends ForwardingStorage {
    private final Tenure tenure;
    private final LifeCycle life;

    GuardedStorage(Storage storage, Tenure tenure, LifeCycle life) {
        super(storage);
        this.tenure = tenure;
        this.life = life;
    }

    /** Fails the log if no later change could succeed, whoever has asked for this one. */
    private IOException noted(IOException error) {
        if (hasFailed()) {
            life.fail(error);
        }
        return tenure.failIfFenced(error);
    }

    @Override
    public @Nullable Versioned swap(String name, @Nullable Versioned expected, byte[] next) throws IOException {
        tenure.requireOwn();
        try {
            return super.swap(name, expected, next);
        } catch (IOException e) {
            throw noted(e);
        }
    }

    @Override
    public void remove(String name) throws IOException {
        tenure.requireOwn();
        try {
            super.remove(name);
        } catch (IOException e) {
            throw noted(e);
        }
    }

    @Override
    public Appender create(SegmentId id, long leastBytes, long wantedBytes) throws IOException {
        tenure.requireLease();
        try {
            return super.create(id, leastBytes, wantedBytes);
        } catch (IOException e) {
            throw noted(e);
        }
    }

    @Override
    public Optional<Appender> resume(Segment segment, long wantedBytes) throws IOException {
        tenure.requireLease();
        return super.resume(segment, wantedBytes);
    }

    @Override
    public void harden(Segment segment, long from, long to) throws IOException {
        tenure.requireLease();
        super.harden(segment, from, to);
    }

    @Override
    public void tidy(Segment segment) throws IOException {
        tenure.requireOwn();
        try {
            super.tidy(segment);
        } catch (IOException e) {
            throw noted(e);
        }
    }

    @Override
    public void delete(Collection<SegmentId> ids) throws IOException {
        tenure.requireOwn();
        try {
            super.delete(ids);
        } catch (IOException e) {
            throw noted(e);
        }
    }
}
