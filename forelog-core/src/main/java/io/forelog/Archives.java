package io.forelog;

import io.forelog.tier.LogCheck;
import java.nio.file.Path;

/**
 * What can be done with the {@link Archive} of a log that has no running owner. Each method is the log's owner while it runs, and
 * throws {@link LogLockedException} if there is another. On an object store and on HDFS, {@link Options#takeOver()} decides that.
 */
public final class Archives {
    private Archives() {}

    /**
     * Ships all that is new, however long that takes, and offloads: an incremental backup. If it is cut short, the next call
     * goes on from there.
     *
     * @param location the log's
     * @param options with an archive, the log is linked to that; without, it must have one
     * @return how the archive stands afterwards
     * @throws FencedException if another copy of the log has taken the archive over, or is ahead in it
     * @throws LogException if there is no log, the archive is not this log's, or a storage fails
     */
    public static ArchiveStats ship(String location, Options options) throws LogException {
        return ArchiveOperations.ship(Location.of(location), options);
    }

    /**
     * Makes an empty location go on at the end of an archive, as opening it with {@link Archive#withRestore} does. It downloads no record,
     * but for what an open of a shared log reads. The machine that fed the archive is shut out, if it has closed the log or is silent for the {@linkplain Options#lease() lease} that it has stored.
     *
     * @param location where the log is to be, which must hold none
     * @param options with the archive
     * @return how the archive stands afterwards
     * @throws LogLockedException if that machine answers; see {@link Options#takeOver()}
     * @throws NoSuchLogException if there is no such archive
     * @throws LogException if the location holds a log, or a storage fails
     */
    public static ArchiveStats restore(String location, Options options) throws LogException {
        return ArchiveOperations.restore(Location.of(location), options, false);
    }

    /**
     * Restores as {@link #restore} does, also from an archive that is {@linkplain ArchiveStats#incomplete() incomplete} or lacks segments.
     *
     * @param location a location that holds no log
     * @param options which name the archive
     * @return how the restored log and its archive stand
     * @throws LogException as {@link #restore} does, for all other reasons
     */
    public static ArchiveStats restoreByForce(String location, Options options) throws LogException {
        return ArchiveOperations.restore(Location.of(location), options, true);
    }

    /**
     * Makes offloaded records local again, the newest first and up to the {@linkplain Archive#localBytes() local bytes}. The owner of a restored
     * log does the same in the background. If it is cut short, what has come stays.
     *
     * @param location the log
     * @param options with its keys, if it is encrypted
     * @return how many sequences it has brought back
     * @throws LogException if the log has no archive, that fails, or the storage has too little room
     */
    public static long download(String location, Options options) throws LogException {
        return ArchiveOperations.download(Location.of(location), options);
    }

    /**
     * Brings the offloaded records back and unlinks the archive, which stays as it is. After a crash the log is as it was, or
     * detached.
     *
     * @param location the log's
     * @param options of which this uses the storages' properties, the keys, the progress listener and those on the last owner
     * @return how many sequences were brought back
     * @throws LogException if the log has no archive or no room, the archive lacks some of the records, or a storage fails
     */
    public static long detach(String location, Options options) throws LogException {
        return ArchiveOperations.detach(Location.of(location), options);
    }

    /**
     * Unlinks an archive that is lost or refuses the log, without reaching it. The log then starts with its first local record.
     *
     * @param location the log's
     * @param options of which this uses the storage's properties and those on the last owner
     * @return how many sequences the log has lost from its start
     * @throws LogException if the log has no archive, or its storage fails
     */
    public static long detachByForce(String location, Options options) throws LogException {
        return ArchiveOperations.detachByForce(Location.of(location), options);
    }

    /**
     * Repairs the log and its archive, each from the other, if that loses nothing. Otherwise it changes nothing.
     *
     * @param location the log's
     * @param saveTo a directory for the damaged segments, as for {@link Forelog#repair(String, RepairMode, Path, Options)}
     * @param options of which this uses the storages' properties, the keys, the progress listener and those on the last owner
     * @return what was wrong
     * @throws CorruptLogException if the damage is not {@link Verification#isHealable()}
     * @throws LogException if there is no log, or a storage fails
     */
    public static Verification heal(String location, Path saveTo, Options options) throws LogException {
        return Operations.repair(Location.of(location), LogCheck.Remedy.HEAL, saveTo, options);
    }
}
