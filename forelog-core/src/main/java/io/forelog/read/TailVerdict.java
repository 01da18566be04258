package io.forelog.read;

/**
 * Decides whether the place where a segment's intact frames end is a torn tail. It is the one rule that separates what a
 * crash may take from what the storage has lost.
 *
 * <p>Valid frames after a hole prove nothing by being there, since unsynced sectors land in any order. Only what they or
 * the manifest say was synced counts.
 */
enum TailVerdict {
    /** Nothing vouches for what follows, so no one was told that it is durable. The segment ends at its last whole batch. */
    TORN_TAIL,

    /** It was durable once. */
    DAMAGE;

    /**
     * Judges the end of a run of intact frames.
     *
     * @param position where the run ends
     * @param vouchedBytes how far the manifest or any frame says that the segment was synced
     * @param nextSequence the end of the run's last whole batch
     * @param vouchedSequence the manifest's end, or a commit or checkpoint past that
     */
    static TailVerdict of(long position, long vouchedBytes, long nextSequence, long vouchedSequence) {
        return position < vouchedBytes || nextSequence < vouchedSequence ? DAMAGE : TORN_TAIL;
    }
}
