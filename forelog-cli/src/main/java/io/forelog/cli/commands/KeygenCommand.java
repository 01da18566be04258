package io.forelog.cli.commands;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.forelog.cli.output.Failure;
import io.forelog.cli.output.StandardStreams;
import io.forelog.storage.support.Attempts;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclEntryPermission;
import java.nio.file.attribute.AclEntryType;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** It appends to the file in place. Replacing it would put the keys in a temporary file, and could change who owns them. */
@Command(
        name = "keygen",
        description = "Creates a key file that only its owner can read, or adds a key to one. The newest key writes.",
        footer = {"%nExample:", "  forelog keygen orders.keys"})
final class KeygenCommand implements Callable<Integer> {
    private static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rw-------");

    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @Parameters(index = "0", paramLabel = "FILE", description = "The key file.")
    Path file = Path.of("");

    @Override
    public Integer call() throws IOException {
        StandardStreams streams = ((Invocation) requireNonNull(spec).root().userObject()).streams();
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new Failure(Failure.USAGE, "`" + file + "` is no regular file, and cannot hold keys.");
        }
        int id;
        try (FileChannel channel = isPosix()
                ? FileChannel.open(file, Set.of(CREATE, READ, WRITE), PosixFilePermissions.asFileAttribute(OWNER_ONLY))
                : FileChannel.open(file, CREATE, READ, WRITE)) {
            id = addKey(channel);
        }
        if (isPosix()) {
            try (FileChannel directory = FileChannel.open(file.toRealPath().getParent())) {
                directory.force(true); // Records must not outlive their key.
            }
            if (Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ)) {
                streams.say("warning: any user can read " + file + ".");
            }
        }
        streams.say(file + ": added key " + id + ". Back the file up: without it, no one can read the records.");
        return 0;
    }

    private boolean isPosix() {
        return file.getFileSystem().supportedFileAttributeViews().contains("posix");
    }

    private int addKey(FileChannel channel) throws IOException {
        for (Attempts attempts = new Attempts("add a key"); ; attempts.lost()) {
            // Before the lock, which the closing of any other handle of the file would end.
            long size = channel.size();
            int highest = size == 0 ? 0 : KeyFileOption.read(file).currentId();
            if (highest == Integer.MAX_VALUE) {
                throw new Failure(Failure.USAGE, file + " has key " + highest + ", and there is no higher id.");
            }
            try (FileLock lock = channel.tryLock()) {
                if (lock != null && channel.size() == size) {
                    append(channel, highest + 1);
                    return highest + 1;
                }
            }
            LockSupport.parkNanos(10_000_000);
        }
    }

    private void append(FileChannel channel, int id) throws IOException {
        long size = channel.size();
        if (size == 0) {
            keepOthersOut();
        }
        BOMInputStream old = BOMInputStream.builder()
                .setInputStream(Channels.newInputStream(channel))
                .setByteOrderMarks(
                        ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE, ByteOrderMark.UTF_32LE, ByteOrderMark.UTF_32BE)
                .get();
        Charset charset = old.hasBOM() ? Charset.forName(old.getBOMCharsetName()) : UTF_8;
        String text = new String(old.readAllBytes(), charset);
        String lineEnd = text.contains("\r\n") ? "\r\n" : "\n";
        byte[] key = new byte[32];
        new SecureRandom().nextBytes(key);
        String line = id + " " + Base64.getEncoder().encodeToString(key) + lineEnd;
        ByteBuffer bytes = charset.encode(text.isEmpty() || text.endsWith("\n") ? line : lineEnd + line);
        try {
            while (bytes.hasRemaining()) {
                channel.write(bytes, size + bytes.position());
            }
            channel.force(true);
        } catch (IOException e) {
            channel.truncate(size); // Half a line would make the whole file malformed.
            throw e;
        }
    }

    private void keepOthersOut() throws IOException {
        AclFileAttributeView acl = Files.getFileAttributeView(file, AclFileAttributeView.class);
        if (isPosix()) {
            Files.setPosixFilePermissions(file, OWNER_ONLY);
        } else if (acl != null) {
            acl.setAcl(List.of(AclEntry.newBuilder()
                    .setType(AclEntryType.ALLOW)
                    .setPrincipal(acl.getOwner())
                    .setPermissions(AclEntryPermission.values())
                    .build()));
        }
    }
}
