package io.forelog.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.storage.SegmentId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;

/**
 * The bytes of a manifest.
 *
 * <pre>
 * 0       8         12      16       32      40
 * +-------+---------+-------+--------+-------+---------------------------+--------+
 * | magic | version | flags | log id | token | varints, as in `encode`   | CRC32C |
 * +-------+---------+-------+--------+-------+---------------------------+--------+
 * </pre>
 *
 * The token is random, so that no two writes have the same bytes and a writer can recognise its own.
 */
public final class ManifestCodec {
    /** A start of this length has the log's id, the token and the epoch. */
    public static final int START_BYTES = 50;

    private static final int LOG_ID_OFFSET = 16;
    private static final int TOKEN_OFFSET = 32;
    private static final int EPOCH_OFFSET = 40;
    private static final long MAGIC = 0x464F52454C4F474DL; // "FORELOGM"

    private static final List<Ownership.Status> STATUSES =
            List.of(Ownership.Status.OPEN, Ownership.Status.CLOSED, Ownership.Status.DELETED);

    private ManifestCodec() {}

    public static byte[] encode(Manifest manifest, long token) {
        Commits commits = manifest.commits();
        byte[] name = manifest.owner().name().getBytes(UTF_8);
        int numbers = 11
                + 3 * commits.checkpoints().size()
                + 2 * manifest.truncations().cuts().size()
                + 8 * manifest.segments().size();
        int mostBytes = Envelope.BYTES + Long.BYTES + name.length + numbers * Varints.MOST_BYTES;
        ByteBuffer out = Envelope.start(mostBytes, MAGIC, manifest.logId()).putLong(token);
        put(out, manifest.owner().epoch(), STATUSES.indexOf(manifest.owner().status()), name.length);
        out.put(name);
        put(out, manifest.firstSequence(), manifest.nextSequence(), commits.committed() + 1, commits.horizon());
        put(out, commits.checkpoints().size());
        for (Commits.Checkpoint checkpoint : commits.checkpoints()) {
            put(out, Varints.zigzag(checkpoint.id()), checkpoint.sequence(), checkpoint.committed() ? 1 : 0);
        }
        put(out, manifest.truncations().cuts().size());
        for (Truncations.Cut cut : manifest.truncations().cuts()) {
            put(out, cut.number(), cut.sequence());
        }
        put(out, manifest.lastIsActive() ? 1 : 0, manifest.segments().size());
        for (SegmentEntry entry : manifest.segments()) {
            put(out, entry.id().epoch(), entry.id().counter(), entry.rewritten() ? 1 : 0);
            put(out, entry.firstSequence(), entry.nextSequence() - entry.firstSequence(), entry.end());
            put(out, Varints.zigzag(entry.highestTimestamp()), entry.indexBytes());
        }
        return Envelope.close(out);
    }

    /** Whether some bytes show the same log and epoch as the start of a sound manifest. */
    public static boolean haveOneOwner(byte[] sound, byte[] other) {
        int end = EPOCH_OFFSET + 1;
        while (sound[end - 1] < 0) {
            end++;
        }
        return other.length >= end
                && Arrays.equals(sound, LOG_ID_OFFSET, TOKEN_OFFSET, other, LOG_ID_OFFSET, TOKEN_OFFSET)
                && Arrays.equals(sound, EPOCH_OFFSET, end, other, EPOCH_OFFSET, end);
    }

    public static Manifest decode(byte[] bytes) throws FormatException {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        UUID logId = Envelope.open(in, MAGIC, "the manifest");
        require(in.remaining() >= Long.BYTES, "length");
        in.getLong(); // the token
        Ownership owner = ownership(in);
        long first = number(in, 0, Long.MAX_VALUE, "first sequence");
        long next = number(in, first, Long.MAX_VALUE, "next sequence");
        Commits commits = commits(in);
        Truncations truncations = truncations(in);
        boolean active = flag(in);
        List<SegmentEntry> segments = segments(in, owner.epoch(), next);
        require(
                !active
                        || (!segments.isEmpty()
                                && segments.get(segments.size() - 1).nextSequence() == next),
                "end");
        require(!in.hasRemaining(), "length");
        return new Manifest(logId, owner, first, next, commits, truncations, segments, active);
    }

    private static Ownership ownership(ByteBuffer in) throws FormatException {
        long epoch = number(in, 0, Long.MAX_VALUE >> 8, "epoch");
        Ownership.Status status = STATUSES.get((int) number(in, 0, STATUSES.size() - 1, "status"));
        byte[] name = new byte[count(in, Integer.MAX_VALUE)];
        in.get(name);
        return new Ownership(epoch, new String(name, UTF_8), status);
    }

    private static Commits commits(ByteBuffer in) throws FormatException {
        long committed = Varints.get(in) - 1;
        require(committed >= Commits.NONE, "committed position");
        long horizon = number(in, 0, Long.MAX_VALUE, "horizon");
        List<Commits.Checkpoint> checkpoints = new ArrayList<>();
        for (int left = count(in, Commits.MOST_CHECKPOINTS); left > 0; left--) {
            long id = Varints.unzigzag(Varints.get(in));
            require(
                    checkpoints.isEmpty()
                            || id > checkpoints.get(checkpoints.size() - 1).id(),
                    "checkpoint order");
            checkpoints.add(new Commits.Checkpoint(id, number(in, 0, Long.MAX_VALUE, "checkpoint"), flag(in)));
        }
        return new Commits(committed, horizon, List.copyOf(checkpoints));
    }

    private static Truncations truncations(ByteBuffer in) throws FormatException {
        List<Truncations.Cut> cuts = new ArrayList<>();
        Truncations.Cut cut = new Truncations.Cut(0, 0);
        for (int left = count(in, Truncations.MOST_CUTS); left > 0; left--) {
            cut = new Truncations.Cut(
                    number(in, cut.number() + 1, Long.MAX_VALUE >> 1, "truncation"),
                    number(in, cut.sequence(), Long.MAX_VALUE, "truncation"));
            cuts.add(cut);
        }
        return new Truncations(List.copyOf(cuts));
    }

    private static List<SegmentEntry> segments(ByteBuffer in, long epoch, long endSequence) throws FormatException {
        List<SegmentEntry> segments = new ArrayList<>();
        long next = 0;
        for (int left = count(in, Manifest.MOST_SEGMENTS); left > 0; left--) {
            SegmentId id =
                    new SegmentId(number(in, 1, epoch, "segment id"), number(in, 0, Long.MAX_VALUE >> 8, "segment id"));
            boolean rewritten = flag(in);
            long first = number(in, next, endSequence, "segment range");
            next = first + number(in, 0, endSequence - first, "segment range");
            long end = number(in, SegmentHeader.BYTES, SegmentEntry.MOST_BYTES, "segment end");
            long timestamp = Varints.unzigzag(Varints.get(in));
            int indexBytes = (int) number(in, 0, 2L * SegmentIndex.MOST_BYTES, "index length");
            segments.add(new SegmentEntry(id, rewritten, first, next, end, timestamp, indexBytes));
        }
        return List.copyOf(segments);
    }

    private static void put(ByteBuffer out, long... numbers) {
        for (long number : numbers) {
            Varints.put(out, number);
        }
    }

    private static long number(ByteBuffer in, long least, long most, String what) throws FormatException {
        long value = Varints.get(in);
        require(value >= least && value <= most, what);
        return value;
    }

    private static int count(ByteBuffer in, int most) throws FormatException {
        int count = (int) number(in, 0, most, "count");
        require(count <= in.remaining(), "count");
        return count;
    }

    private static boolean flag(ByteBuffer in) throws FormatException {
        return number(in, 0, 1, "flag") == 1;
    }

    private static void require(boolean holds, String what) throws FormatException {
        if (!holds) {
            throw FormatException.malformed("the manifest has a wrong " + what);
        }
    }
}
