package io.forelog.storage.file;

import static java.nio.file.attribute.PosixFilePermission.GROUP_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_READ;
import static java.nio.file.attribute.PosixFilePermission.GROUP_WRITE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_READ;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_WRITE;

import io.forelog.storage.Audience;
import io.forelog.storage.support.Audiences;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Who can read a file. Where the system has no POSIX modes, a new file gets what its directory passes on. */
public final class FileModes {

    private FileModes() {}

    /** Those who can reach the file through the directories above it, and read it. */
    public static Audience audienceOf(Path file) throws IOException {
        if (view(file) == null) {
            return Audience.EVERYONE;
        }
        Path real = file.toRealPath();
        Audience audience = through(Audience.EVERYONE, real, GROUP_READ, OTHERS_READ);
        for (Path above = real.getParent(); above != null; above = above.getParent()) {
            audience = through(audience, above, GROUP_EXECUTE, OTHERS_EXECUTE);
        }
        return audience;
    }

    private static Audience through(Audience audience, Path path, PosixFilePermission group, PosixFilePermission others)
            throws IOException {
        PosixFileAttributes found = Files.readAttributes(path, PosixFileAttributes.class);
        return Audiences.through(
                audience,
                found.group().getName(),
                found.permissions().contains(group),
                found.permissions().contains(others));
    }

    /** What to create a file with, so that no one outside the audience opens it before its mode is set. */
    public static FileAttribute<?>[] atCreation(Path file, Audience audience) {
        if (audience.everyone() || view(file) == null) {
            return new FileAttribute<?>[0];
        }
        String mode = audience.group() == null ? "rw-------" : "rw-rw----";
        return new FileAttribute<?>[] {PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode))};
    }

    /** Takes the file away from all who are not of the audience. */
    public static void limit(Path file, Audience audience) throws IOException {
        PosixFileAttributeView view = view(file);
        if (view == null || audience.everyone()) {
            return;
        }
        PosixFileAttributes found = view.readAttributes();
        Set<PosixFilePermission> mode = new HashSet<>(found.permissions());
        mode.removeAll(Set.of(OTHERS_READ, OTHERS_WRITE));
        String group = audience.group();
        if (group == null || !(group.equals(found.group().getName()) || giveToGroup(file, view, group))) {
            mode.removeAll(Set.of(GROUP_READ, GROUP_WRITE));
        }
        try {
            view.setPermissions(mode);
        } catch (FileSystemException e) {
            System.getLogger("io.forelog")
                    .log(
                            System.Logger.Level.WARNING,
                            file + " keeps its mode, so other users may read the records: " + e);
        }
    }

    private static boolean giveToGroup(Path file, PosixFileAttributeView view, String group) throws IOException {
        try {
            view.setGroup(file.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByGroupName(group));
            return true;
        } catch (FileSystemException | UserPrincipalNotFoundException e) {
            return false;
        }
    }

    /** Gives a private file the group and the mode of another, and its user too if we are root. */
    public static void follow(Path made, Path model) throws IOException {
        PosixFileAttributeView view = view(made);
        if (view == null) {
            return;
        }
        PosixFileAttributes wanted = Files.readAttributes(model, PosixFileAttributes.class);
        PosixFileAttributes found = view.readAttributes();
        Set<PosixFilePermission> mode = new HashSet<>(wanted.permissions());
        if (!found.group().equals(wanted.group())
                && !giveToGroup(made, view, wanted.group().getName())) {
            // To the model, the members of our group are others.
            mode.removeIf(bit -> (bit == GROUP_READ && !wanted.permissions().contains(OTHERS_READ))
                    || (bit == GROUP_WRITE && !wanted.permissions().contains(OTHERS_WRITE)));
        }
        try {
            view.setPermissions(mode);
            if (!found.owner().equals(wanted.owner())) {
                view.setOwner(wanted.owner());
            }
        } catch (FileSystemException e) {
            System.getLogger("io.forelog")
                    .log(System.Logger.Level.DEBUG, "only root can give a file away, and not all disks have modes", e);
        }
    }

    /** Not through a link, which the log's user could have put there for root to follow. */
    static @Nullable PosixFileAttributeView view(Path file) {
        return Files.getFileAttributeView(file, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
    }
}
