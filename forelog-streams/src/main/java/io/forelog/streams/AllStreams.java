package io.forelog.streams;

import io.forelog.LogException;
import io.forelog.LogReader;
import io.forelog.NoSuchRecordException;
import io.forelog.streams.carrier.CarriedRecord;
import io.forelog.streams.carrier.Carrier;
import io.forelog.streams.carrier.CursorKeeper;
import io.forelog.streams.carrier.FieldReader;
import io.forelog.streams.carrier.Scan;
import java.util.function.BooleanSupplier;

/**
 * Reads the carrier in order, and shows the records of streams that are alive when it meets them. What is dead stays dead, so it does not matter
 * whether a record has left the log yet. For one thread at a time.
 */
final class AllStreams implements Scan.Source {
    /** A view learns of removals only by a look, which it takes in no more than a tenth of the time. */
    private static final long LOOK_NANOS = 20_000_000;

    private static final int LOOK_SHARE = 10;

    private final Keeper keeper;
    private final Carrier carrier;
    private final Scan scan;
    private final CarriedRecord record;
    private final CursorKeeper cursors;
    private final Label label = new Label();
    private SeenStreams seen;
    private StreamTable table;
    private long asOf;
    private long nextLookNanos;

    private boolean scanning;
    private long wanted;
    private long to = Long.MAX_VALUE;

    /** Whether the next record that is shown is of another set than the last. */
    private boolean betweenSets = true;

    // Of the record that was shown last.
    private long position = -1;
    private long setStart;

    AllStreams(Keeper keeper, CursorKeeper cursors, long from) throws LogException {
        this.keeper = keeper;
        this.carrier = keeper.carrier();
        this.cursors = cursors;
        this.wanted = from;
        this.table = keeper.look(now -> now);
        this.seen = new SeenStreams(table, keeper.pages());
        this.asOf = table.position;
        this.nextLookNanos = System.nanoTime() + LOOK_NANOS;
        if (from > asOf) {
            throw carrier.refusals()
                    .noSuchRecord("cannot read from position " + from + ": the log ends before " + asOf
                            + ". It may have been restored or made anew. Start within it");
        }
        cursors.beginAt(from);
        this.scan = carrier.newScan();
        this.record = scan.record();
    }

    LogReader asReader() {
        return scan.asReader(this);
    }

    private void look() throws LogException {
        long start = System.nanoTime();
        StreamTable latest = keeper.look(now -> now);
        if (!latest.equals(table)) {
            seen = new SeenStreams(latest, keeper.pages()); // A view has made its table anew.
            table = latest;
        }
        asOf = table.position;
        long end = System.nanoTime();
        nextLookNanos = end + Math.max(LOOK_NANOS, LOOK_SHARE * (end - start));
    }

    @Override
    public boolean next() throws LogException {
        try {
            while (nextRecord()) {
                long at = record.position();
                boolean alive = label.read(record).kind.isRecord() && seen.isAlive(label, at);
                betweenSets |= !label.continuesSet;
                wanted = at + 1;
                if (alive) {
                    show(at);
                    return true;
                }
            }
            return false;
        } catch (FieldReader.Malformed e) {
            scanning = false;
            throw Label.malformed(carrier.refusals(), record.position(), e);
        } catch (LogException | RuntimeException | Error e) {
            scanning = false; // So that another call meets the same record.
            throw e;
        }
    }

    /** Moves to the next record of the carrier that the table knows of. */
    private boolean nextRecord() throws LogException {
        while (wanted < to) {
            if (wanted >= asOf || (keeper instanceof ViewTable && System.nanoTime() - nextLookNanos > 0)) {
                look();
                if (wanted >= asOf) {
                    betweenSets = true;
                    return false;
                }
            }
            try {
                if (!scanning) {
                    scan.start(wanted, Long.MAX_VALUE);
                    scanning = true;
                }
                if (scan.next() && record.position() < Math.min(asOf, to)) {
                    return true;
                }
                wanted = Math.min(asOf, to);
            } catch (NoSuchRecordException e) {
                long first = carrier.shape().first();
                if (first <= wanted) {
                    throw e;
                }
                wanted = Math.min(first, to); // All before the start is dead.
            }
            scanning = false;
        }
        carrier.requireReadable(); // The scan and a look check this for themselves.
        return false;
    }

    private void show(long at) {
        position = at;
        setStart = betweenSets ? position : setStart;
        betweenSets = false;
        scan.showAs(label.sequence, label.kind == Kind.KEYED_RECORD ? label.keyBytes : -1);
    }

    String stream() {
        return seen.nameOf(label.stream);
    }

    long position() {
        return position;
    }

    int payloadBytes() {
        return label.keyBytes + record.bytesAfterKey();
    }

    /** The position of the first record that was shown of the last one's set. */
    long setStart() {
        return setStart;
    }

    /** Where to go on so that no set is split: after all that was met, or at the start of a set of which more is to come. */
    long positionBetweenSets() throws LogException {
        if (betweenSets) {
            return wanted;
        }
        Liveness liveness = new Liveness(table, keeper.pages());
        Label next = new Label();
        boolean[] isSplit = {false};
        Walk.over(carrier, wanted, asOf, next, record -> {
            isSplit[0] = next.continuesSet && next.kind.isRecord() && liveness.isAlive(next, record.position());
            return next.continuesSet && !isSplit[0];
        });
        return isSplit[0] ? setStart : wanted;
    }

    boolean reads(Carrier log) {
        return cursors.isOf(log);
    }

    void saveCursor(String name, long at) throws LogException {
        cursors.save(name, at, scan.truncations());
    }

    @Override
    public boolean await(long nanos, BooleanSupplier stopped) throws LogException, InterruptedException {
        long start = System.nanoTime();
        for (long waited = 0;
                wanted < to && waited < nanos && !stopped.getAsBoolean();
                waited = System.nanoTime() - start) {
            keeper.awaitPast(asOf, nanos - waited, stopped);
            if (!stopped.getAsBoolean() && next()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void endAt(long end) {
        to = Math.min(to, end);
    }

    @Override
    public long truncations() {
        return scan.truncations();
    }
}
