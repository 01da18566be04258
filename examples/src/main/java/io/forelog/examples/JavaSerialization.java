package io.forelog.examples;

import io.microraft.RaftEndpoint;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.persistence.RaftEndpointPersistentState;
import io.microraft.model.persistence.RaftTermPersistentState;
import io.microraft.persistence.RaftStoreSerializer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;

/** Stores MicroRaft's own model classes as Java serializes them. That suits an example; a product wants a format that it controls. */
public final class JavaSerialization implements RaftStoreSerializer {
    private static final ObjectInputFilter KNOWN =
            ObjectInputFilter.Config.createFilter("io.microraft.**;io.forelog.**;java.lang.*;java.util.*;!*");

    public static <T> Serializer<T> of(Class<T> type) {
        return new Serializer<>() {
            @Override
            public byte[] serialize(T element) {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
                    out.writeObject(element);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
                return bytes.toByteArray();
            }

            @Override
            public T deserialize(byte[] bytes) {
                try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
                    in.setObjectInputFilter(KNOWN);
                    return type.cast(in.readObject());
                } catch (IOException | ClassNotFoundException e) {
                    throw new IllegalArgumentException("these bytes are no " + type.getSimpleName(), e);
                }
            }
        };
    }

    @Override
    public Serializer<RaftGroupMembersView> raftGroupMembersViewSerializer() {
        return of(RaftGroupMembersView.class);
    }

    @Override
    public Serializer<RaftEndpoint> raftEndpointSerializer() {
        return of(RaftEndpoint.class);
    }

    @Override
    public Serializer<LogEntry> logEntrySerializer() {
        return of(LogEntry.class);
    }

    @Override
    public Serializer<SnapshotChunk> snapshotChunkSerializer() {
        return of(SnapshotChunk.class);
    }

    @Override
    public Serializer<RaftEndpointPersistentState> raftEndpointPersistentStateSerializer() {
        return of(RaftEndpointPersistentState.class);
    }

    @Override
    public Serializer<RaftTermPersistentState> raftTermPersistentState() {
        return of(RaftTermPersistentState.class);
    }
}
