package io.forelog.format;

import io.forelog.codec.CodecId;
import io.forelog.codec.Codecs;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides how new segments are packed, and has the codecs and keys to read any. Thread-safe; it may wait for the caller's key ring. */
public final class FrameTransforms {
    private final @Nullable CodecId chosen;
    private final Codecs codecs = new Codecs();
    private final Keys keys;

    /** Without a chosen codec, appended records are not compressed, and rewritten ones keep theirs. */
    public FrameTransforms(@Nullable CodecId chosen, @Nullable KeySource source) {
        this(chosen, new Keys(source));
    }

    private FrameTransforms(@Nullable CodecId chosen, Keys keys) {
        this.chosen = chosen;
        this.keys = keys;
    }

    /** The same keys with another codec. */
    public FrameTransforms choosing(CodecId codec) {
        return new FrameTransforms(codec, keys);
    }

    /** The packer for records that are appended to that log. */
    public BodyPacker forAppends(KeyUse log) throws IOException {
        return packer(log, codecForAppends());
    }

    /** The same before any log is seen. Its key has not been tried against a log's. */
    public BodyPacker forAnyLog() throws IOException {
        return packer(codecForAppends(), List.of());
    }

    private CodecId codecForAppends() {
        return chosen == null ? CodecId.NONE : chosen;
    }

    /** The codec for a segment that takes the records of those, on the caller's request. */
    public CodecId codecFor(List<SegmentEntry> sources) {
        return chosen == null ? keptCodecFor(sources) : chosen;
    }

    /** The same for the log's own upkeep, which must not make it larger: records that are compressed keep their codec. */
    public CodecId keptCodecFor(List<SegmentEntry> sources) {
        CodecId codec = codecForAppends();
        long mostSaved = 0;
        for (SegmentEntry source : sources) {
            if (source.packing().codec() != CodecId.NONE
                    && (codec == CodecId.NONE || source.savedBytes() > mostSaved)) {
                codec = source.packing().codec();
                mostSaved = Math.max(0, source.savedBytes());
            }
        }
        return codec;
    }

    /** A packer with the current key. Once a log is encrypted, none of its records is written without one. */
    public BodyPacker packer(KeyUse log, CodecId codec) throws IOException {
        requireKeys(log);
        return packer(codec, log.keys());
    }

    private BodyPacker packer(CodecId codec, List<KeyMark> inUse) throws IOException {
        FrameKey key = keys.current(inUse);
        return new BodyPacker(codec == CodecId.NONE ? null : codecs.get(codec), key);
    }

    public void requireKeys(KeyUse log) throws KeyException {
        KeyMark last = log.lastKey();
        if (last != null && !keys.any()) {
            throw keys.missing(last);
        }
    }

    /** For whoever must read the newest records. */
    public void requireLastKey(KeyUse log) throws KeyException {
        KeyMark last = log.lastKey();
        if (last != null) {
            keys.get(last);
        }
    }

    public boolean hasKeys() {
        return keys.any();
    }

    /** Whether appends may be anything but plain. */
    public boolean packsAppends() {
        return keys.any() || codecForAppends() != CodecId.NONE;
    }

    /** Tries each of the log's keys that was given. One that is wrong shows the ring to be another log's. */
    public void requireNoWrongKey(KeyUse log) throws KeyException {
        for (KeyMark mark : log.keys()) {
            keys.find(mark);
        }
        for (KeyMark mark : log.remoteKeys()) {
            keys.find(mark);
        }
    }

    /** Throws if the key or the codec of such frames is lacking. */
    public void requireReadable(Packing packing) throws IOException {
        if (packing.key() != null) {
            keys.get(packing.key());
        }
        if (packing.codec() != CodecId.NONE) {
            codecs.get(packing.codec());
        }
    }

    /** Throws if those segments of the log cannot be read and written again, so that such work is refused before it begins. */
    public void requireRewritable(KeyUse log, List<SegmentEntry> segments) throws IOException {
        for (SegmentEntry entry : segments) {
            requireReadable(entry.packing());
        }
        packer(log, codecFor(segments));
    }

    /** Says what {@link #requireReadable} would throw, or returns null. */
    public @Nullable String obstacleTo(Packing packing) {
        try {
            requireReadable(packing);
            return null;
        } catch (IOException e) {
            return e.getMessage();
        }
    }

    public BodyUnpacker newUnpacker() {
        return new BodyUnpacker(codecs, keys);
    }
}
