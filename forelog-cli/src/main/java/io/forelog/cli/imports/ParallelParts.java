package io.forelog.cli.imports;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Reads several files at once, each a few chunks ahead, and delivers the chunks in order. For one thread. */
public final class ParallelParts implements AutoCloseable {
    private static final int FILES_AT_ONCE = 8;
    private static final int CHUNKS_AHEAD = 4;

    /** One file, and the chunks that a helper is reading from it. */
    private record Ahead(PartReader reader, CompletableFuture<Deque<PartReader.Chunk>> chunks) {}

    private final Iterator<ForeignLog.Part> parts;
    private final PartReader.Rules rules;
    private final ExecutorService helpers = Executors.newFixedThreadPool(FILES_AT_ONCE);
    private final Deque<Ahead> files = new ArrayDeque<>();
    private Deque<PartReader.Chunk> ready = new ArrayDeque<>();

    public ParallelParts(List<ForeignLog.Part> parts, PartReader.Rules rules) {
        this.parts = parts.iterator();
        this.rules = rules;
    }

    /** Returns null at the end. */
    public PartReader.@Nullable Chunk next() throws IOException {
        while (ready.isEmpty()) {
            while (files.size() < FILES_AT_ONCE && parts.hasNext()) {
                files.add(start(new PartReader(parts.next(), rules)));
            }
            if (files.isEmpty()) {
                return null;
            }
            PartReader reader = files.element().reader;
            ready = await(files.element());
            // Large records are read here, in their turn, so that only one of them is in memory.
            if (ready.isEmpty() && reader.hasNext()) {
                ready.add(reader.next());
            }
            files.remove();
            if (reader.hasNext()) {
                files.addFirst(start(reader));
            } else {
                reader.close();
            }
        }
        return ready.remove();
    }

    private Ahead start(PartReader reader) {
        return new Ahead(reader, CompletableFuture.supplyAsync(() -> readSmall(reader), helpers));
    }

    private static Deque<PartReader.Chunk> readSmall(PartReader reader) {
        Deque<PartReader.Chunk> chunks = new ArrayDeque<>();
        try {
            while (chunks.size() < CHUNKS_AHEAD && reader.hasNext() && !reader.isNextLarge()) {
                chunks.add(reader.next());
            }
            return chunks;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Deque<PartReader.Chunk> await(Ahead file) throws IOException {
        try {
            return file.chunks.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof UncheckedIOException failure
                    ? requireNonNull(failure.getCause())
                    : new IOException(e.getCause());
        }
    }

    @Override
    public void close() throws IOException {
        helpers.shutdownNow();
        for (Ahead file : files) {
            file.reader.close();
        }
    }
}
