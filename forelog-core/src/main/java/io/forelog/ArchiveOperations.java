package io.forelog;

import io.forelog.archive.ArchiveSettings;
import io.forelog.archive.Detaching;
import io.forelog.archive.Lag;
import io.forelog.archive.Linking;
import io.forelog.archive.Shipper;
import io.forelog.connection.Connection;
import io.forelog.fault.Fault;
import io.forelog.manifest.ManifestStore;
import io.forelog.owner.Admission;
import io.forelog.owner.Opening;
import io.forelog.owner.Owner;
import java.io.Closeable;
import java.io.IOException;

/** Opens a log together with its archive. {@link Archives} and {@link Forelog} have the promises. */
final class ArchiveOperations {
    private interface Work<T> {
        T on(Owner owner, ArchiveSettings settings) throws IOException;
    }

    private ArchiveOperations() {}

    /** Makes the caller the owner of the local log, which is linked to the archive that the options name. It ships nothing yet. */
    static Linking.Opened open(Location location, Connection connection, Options options, Linking.Purpose purpose)
            throws IOException {
        ArchiveSettings settings = options.archiveSettings(connection.storage().traits());
        Archive archive = options.archive().orElse(null);
        if (archive == null) {
            return new Linking.Opened(
                    Opening.open(connection, settings.local(), Admission.USUAL, location::translate), false);
        }
        if (location.overlaps(archive.place())) {
            throw Fault.refusal(
                    Fault.Kind.OTHER,
                    "the archive " + archive + " is the log itself, or one lies inside the other. Give it a location of"
                            + " its own, on storage that outlives this one. Nothing was changed");
        }
        return Linking.open(connection, settings, purpose, location::translate);
    }

    static ArchiveStats ship(Location location, Options options) throws LogException {
        return asOwner(location, options, Linking.Purpose.SHIP, (owner, settings) -> {
            if (owner.state().known().manifest().link() == null) {
                throw Detaching.noArchive().explained(true, "Name a location for one");
            }
            new Shipper(owner, settings).shipOnce(options.progress()::advanced);
            return statsOf(owner);
        });
    }

    static ArchiveStats restore(Location location, Options options) throws LogException {
        Archive archive = options.archive()
                .orElseThrow(() -> new IllegalArgumentException("the options name no archive to restore from"));
        return asOwner(
                location,
                options.withArchive(archive.withRestore(true)),
                Linking.Purpose.RESTORE,
                (owner, settings) -> statsOf(owner));
    }

    private static ArchiveStats statsOf(Owner owner) {
        return new ArchiveStats(owner.access(), owner.state().known(), Lag.NONE, 0, null);
    }

    static long detach(Location location, Options options) throws LogException {
        // Or an archive in the options would be linked first.
        location.visit(
                options, connection -> Detaching.offloadedSequences(new ManifestStore(connection.storage()).require()));
        return asOwner(
                location,
                options,
                Linking.Purpose.SHIP,
                (owner, settings) -> Detaching.detach(owner, options.progress()::advanced));
    }

    static long detachByForce(Location location, Options options) throws LogException {
        return location.visit(
                options, connection -> Detaching.force(Operations.named(connection, options), options.takeOver()));
    }

    private static <T> T asOwner(Location location, Options given, Linking.Purpose purpose, Work<T> work)
            throws LogException {
        Options options = given.withCreateIfMissing(false).forKind(null);
        Owner owner = location.connect(
                options,
                connection -> open(location, connection, options, purpose).owner());
        return Errors.call(location.name(), () -> {
            Closeable closing = owner::close;
            try (closing) {
                return work.on(
                        owner, options.archiveSettings(owner.access().storage().traits()));
            }
        });
    }
}
