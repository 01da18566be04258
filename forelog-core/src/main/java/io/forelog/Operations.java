package io.forelog;

import io.forelog.connection.Connection;
import io.forelog.fault.Fault;
import io.forelog.manifest.ManifestStore;
import io.forelog.offline.Copying;
import io.forelog.offline.DamageSurvey;
import io.forelog.offline.Deletion;
import io.forelog.offline.Repair;
import io.forelog.owner.RecoveryDecision;
import io.forelog.read.ReadAccess;
import io.forelog.read.ViewState;
import io.forelog.storage.Storage;
import io.forelog.storage.support.Names;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What can be done with a location without keeping its log open as the owner. {@link Forelog} has the promises. */
final class Operations {
    private Operations() {}

    static LogView openView(Location location, Options options) throws LogException {
        return location.connect(
                options,
                connection -> new LogView(
                        new ReadAccess(connection, new ViewState(named(connection, options)), options.readAhead())));
    }

    static boolean delete(Location location, Options options) throws LogException {
        return location.visit(
                options,
                connection -> Deletion.delete(named(connection, options).storage(), options.takeOver()));
    }

    /** Returns the connection, unless the options demand an owner's name that its log does not show. */
    private static Connection named(Connection connection, Options options) throws IOException {
        if (!options.expectedOwnerName().isEmpty()) {
            RecoveryDecision.requireName(
                    new ManifestStore(connection.storage()).require().owner().name(), options.expectedOwnerName());
        }
        return connection;
    }

    static NavigableMap<String, String> listBelow(String root, Options options) throws LogException {
        return Location.of(root).visit(options, connection -> {
            NavigableMap<String, String> locations = new TreeMap<>();
            try {
                connection.storage().namesBelow().forEach(name -> locations.put(name, Names.below(root, name)));
            } catch (NoSuchFileException e) {
                throw Fault.refusal(Fault.Kind.NO_SUCH_LOG, "there is no log here, and none below");
            }
            return locations;
        });
    }

    static Verification verify(Location location, Options options) throws LogException {
        return location.visit(
                options,
                connection -> new Verification(
                        options.progress(),
                        (progress, listener) -> DamageSurvey.of(named(connection, options), progress, listener)));
    }

    static Verification repair(Location location, RepairMode mode, Path saveTo, Options options) throws LogException {
        return location.visit(
                options,
                log -> Location.of(saveTo).visit(options, saved -> repair(log, mode, saved.storage(), options)));
    }

    /** Errors name the log, and not the place for saving, within whose connection this runs. */
    private static Verification repair(Connection log, RepairMode mode, Storage saved, Options options)
            throws LogException {
        boolean salvage = mode.equals(RepairMode.SALVAGE);
        return Errors.call(log.life().location(), () -> {
            Connection damaged = named(log, options);
            return new Verification(
                    options.progress(),
                    (progress, listener) ->
                            Repair.repair(damaged, salvage, options.takeOver(), saved, progress, listener));
        });
    }

    static void copy(Location source, Location target, Options options) throws LogException {
        try (LogView view = openView(source, options)) {
            target.visit(options, connection -> {
                try {
                    Copying.copy(view.access, connection.storage(), options.progress()::advanced);
                    return target;
                } catch (Fault e) {
                    boolean ofSource = e.kind() == Fault.Kind.DAMAGED
                            || e.kind() == Fault.Kind.NO_SUCH_RECORD
                            || e.kind() == Fault.Kind.KEY;
                    throw ofSource ? Errors.translate(view.location, e) : e;
                }
            });
        }
    }
}
