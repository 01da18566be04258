package io.forelog.system;

import static io.forelog.system.GoldenFiles.Storage.DIRECTORY;
import static io.forelog.system.GoldenFiles.Storage.HDFS;
import static io.forelog.system.GoldenFiles.Storage.RING;
import static io.forelog.system.GoldenFiles.Storage.S3;

import io.forelog.RepairMode;
import io.forelog.system.GoldenFiles.Storage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * Writes a set of golden logs with the Forelog that is on its class path, and prints their rows for the table of {@link
 * GoldenLogIT}. Its arguments are the set's folder and a scratch folder. It leaves alone the logs that the set has.
 */
final class GoldenWriter {
    private final Path folder;
    private final Path scratch;

    private interface Script<S> {
        void run(S script) throws Exception;
    }

    private GoldenWriter(Path folder, Path scratch) {
        this.folder = folder;
        this.scratch = scratch;
    }

    public static void main(String[] arguments) throws Exception {
        try {
            new GoldenWriter(Files.createDirectories(Path.of(arguments[0])), Path.of(arguments[1])).writeAll();
        } finally {
            Servers.hdfs().close();
        }
    }

    private void writeAll() throws Exception {
        for (Storage storage : Storage.values()) {
            plain("plain", storage, null, true, GoldenPlainScript::everything);
        }
        for (boolean crashes : List.of(false, true)) {
            shared("shared", DIRECTORY, null, crashes, GoldenSharedScript::everything);
            shared("shared-archived", RING, S3, crashes, GoldenSharedScript::everything);
            plain("archived", DIRECTORY, DIRECTORY, crashes, GoldenPlainScript::everything);
        }
        plain("plain", DIRECTORY, null, false, GoldenPlainScript::everything);
        plain("archived", DIRECTORY, HDFS, false, GoldenPlainScript::everything);
        plain("restored", DIRECTORY, S3, false, GoldenPlainScript::restored);
        plain("outage-truncated", DIRECTORY, S3, true, script -> script.outage(false));
        plain("outage-reset", DIRECTORY, S3, false, script -> script.outage(true));
        plain("cleaned", DIRECTORY, S3, false, GoldenPlainScript::cleaned);
        plain("paged", DIRECTORY, null, false, GoldenPlainScript::paged);
        plain("paged", S3, null, false, GoldenPlainScript::paged);
        plain("never-written", DIRECTORY, null, true, GoldenPlainScript::neverWritten);
        shared("shared-purged", DIRECTORY, DIRECTORY, false, GoldenSharedScript::purged);
        plain("never-shipped", DIRECTORY, S3, false, GoldenPlainScript::neverShipped);
        plain("detached", DIRECTORY, S3, false, GoldenPlainScript::detached);
        plain("copied", DIRECTORY, null, false, GoldenPlainScript::copied);
        plain("joined", DIRECTORY, null, false, GoldenPlainScript::joined);
        plain("recycled", DIRECTORY, null, true, GoldenPlainScript::recycled);
        plain("emptied", DIRECTORY, null, false, GoldenPlainScript::emptied);
        plain("repaired-salvage", DIRECTORY, null, false, script -> script.repaired(RepairMode.SALVAGE));
        plain("repaired-truncate", DIRECTORY, null, false, script -> script.repaired(RepairMode.TRUNCATE));
        plain("repaired-manifest", DIRECTORY, null, false, GoldenPlainScript::manifestLost);
        shared("shared-restored", DIRECTORY, S3, false, GoldenSharedScript::restored);
        shared("shared-salvaged", DIRECTORY, null, false, script -> script.salvaged(false));
        shared("shared-accepted", DIRECTORY, null, true, script -> script.salvaged(true));
        for (Storage storage : List.of(RING, S3, HDFS)) {
            plain("deleted", storage, null, false, GoldenPlainScript::deleted);
        }
    }

    private void plain(String kind, Storage log, Storage archive, boolean crashes, Script<GoldenPlainScript> script)
            throws Exception {
        write(kind, log, archive, crashes, draft -> script.run(new GoldenPlainScript(draft)));
    }

    private void shared(String kind, Storage log, Storage archive, boolean crashes, Script<GoldenSharedScript> script)
            throws Exception {
        write(kind, log, archive, crashes, draft -> script.run(new GoldenSharedScript(draft)));
    }

    private void write(String kind, Storage log, Storage archive, boolean crashes, Script<GoldenDraft> script)
            throws Exception {
        String name = (kind + "-" + log + (archive == null ? "" : "-" + archive) + (crashes ? "-crashed" : "-clean"))
                .toLowerCase(Locale.ROOT);
        System.out.println(
                folder.getFileName() + "/" + name + ", " + log + "," + (archive == null ? "" : " " + archive));
        if (!Files.exists(folder.resolve(name + ".zip")) && !Files.exists(folder.resolve(name + "-log.zip"))) {
            GoldenDraft draft = new GoldenDraft(scratch.resolve(name), log, archive, crashes);
            script.run(draft);
            draft.save(folder, name);
        }
    }
}
