package io.forelog;

import io.forelog.archive.ArchiveSettings;
import io.forelog.archive.Detaching;
import io.forelog.archive.Lag;
import io.forelog.archive.Linking;
import io.forelog.archive.Shipper;
import io.forelog.manifest.ManifestStore;
import io.forelog.owner.Owner;
import java.io.Closeable;
import java.io.IOException;

/** What an operator can do with a log's archive. {@link Archives} has the promises. */
final class ArchiveOperations {
    private interface Work<T> {
        T on(Owner owner, ArchiveSettings settings) throws IOException;
    }

    private ArchiveOperations() {}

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
                connection ->
                        Operations.own(location, connection, options, purpose).owner());
        return Errors.call(location.name(), () -> {
            Closeable closing = owner::close;
            try (closing) {
                return work.on(
                        owner, options.archiveSettings(owner.access().storage().traits()));
            }
        });
    }
}
