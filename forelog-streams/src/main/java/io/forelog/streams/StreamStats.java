package io.forelog.streams;

/** One stream at one moment. Immutable. */
public final class StreamStats {
    private final String name;
    private final long firstSequence;
    private final long nextSequence;
    private final long bytes;
    private final int values;

    /** Under the table's lock. */
    StreamStats(StreamState stream) {
        this.name = stream.name;
        this.firstSequence = stream.first;
        this.nextSequence = stream.next;
        this.bytes = stream.index.pages().stream().mapToLong(page -> page.bytes).sum();
        this.values = stream.values().size();
    }

    /** {@return the stream's name} */
    public String name() {
        return name;
    }

    /** {@return the start of the stream} */
    public long firstSequence() {
        return firstSequence;
    }

    /** {@return the durable end of the stream} */
    public long nextSequence() {
        return nextSequence;
    }

    /** {@return the size of its records' keys and values before compression; after a trim or a truncation of a long stream, an estimate} */
    public long bytes() {
        return bytes;
    }

    /** {@return how many named values it has} */
    public int values() {
        return values;
    }
}
