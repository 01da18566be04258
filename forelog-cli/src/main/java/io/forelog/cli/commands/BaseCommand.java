package io.forelog.cli.commands;

import static java.util.Objects.requireNonNull;

import io.forelog.Forelog;
import io.forelog.Internals;
import io.forelog.LogException;
import io.forelog.LogView;
import io.forelog.Options;
import io.forelog.ReadableLog;
import io.forelog.Recovery;
import io.forelog.Verification;
import io.forelog.WritableLog;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.DamageReport;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.Interruption;
import io.forelog.cli.output.StandardStreams;
import io.forelog.streams.SharedLog;
import io.forelog.streams.SharedLogView;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that uses one log, as its owner or through a view. */
abstract class BaseCommand implements Callable<Integer> {
    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    abstract String location();

    @Option(
            names = "--owner-name",
            paramLabel = "NAME",
            order = 80,
            description = "As the owner, store this name in the log.")
    String ownerName = "";

    @Option(
            names = "--expect-owner",
            paramLabel = "NAME",
            order = 81,
            description = "Refuse a log that has another name stored.")
    String expectedOwnerName = "";

    @Mixin
    OwnerOptions owner = new OwnerOptions();

    @Mixin
    KeyFileOption keyFile = new KeyFileOption();

    private Invocation invocation() {
        return (Invocation) requireNonNull(spec).root().userObject();
    }

    Interruption interruption() {
        return invocation().interruption();
    }

    StandardStreams streams() {
        return invocation().streams();
    }

    /** Whether it can destroy the records of a running owner, and so asks whether there is one. */
    boolean knocks() {
        return false;
    }

    /** Those of the common options that mean nothing to it, and so are not offered. */
    List<String> withoutOptions() {
        return List.of();
    }

    Options options() throws IOException {
        return owner.applyTo(keyFile.applyTo(Internals.forCommand(Options.defaults())), knocks())
                .withOwnerName(ownerName)
                .withExpectedOwnerName(expectedOwnerName);
    }

    LogView openView() throws IOException {
        return Forelog.openView(location(), options());
    }

    /** Opens the log for a commit or for changing a cursor. On a ring, only the owner can do either. */
    LogView openToCommit() throws IOException {
        return isRing() ? openExisting() : openView();
    }

    boolean isRing() {
        return location().regionMatches(true, 0, "ring:", 0, 5);
    }

    /** Becomes the owner of a log that must exist. */
    Forelog openExisting() throws IOException {
        return open(options().withCreateIfMissing(false));
    }

    SharedLogView openSharedView() throws IOException {
        return SharedLog.openView(location(), options());
    }

    SharedLog openExistingShared() throws IOException {
        return openShared(options().withCreateIfMissing(false));
    }

    interface Change {
        void make(WritableLog log) throws IOException;
    }

    /** Becomes the owner of a plain log or of an existing stream, and changes it, if the guard lets it. */
    void change(StreamOption stream, Guard guard, Change change) throws IOException {
        if (stream.name == null) {
            try (Forelog log = openExisting(guard)) {
                change.make(log);
            }
            return;
        }
        try (SharedLogView view = openSharedView()) {
            guard.check(stream.existingIn(view));
        }
        try (SharedLog log = openExistingShared()) {
            guard.check(stream.existingIn(log));
            change.make(log.stream(stream.checkedName()));
        }
    }

    interface Guard {
        /** Throws if the command must not go on. */
        void check(ReadableLog log) throws IOException;
    }

    /** Asks the guard first through a view, so that a refusal changes nothing and stops no owner; and again as the owner. */
    private Forelog openExisting(Guard guard) throws IOException {
        try (LogView view = openView()) {
            if (view.undatedStats().shared()) {
                throw new Failure(
                        Failure.OTHER,
                        location() + ": this is a shared log, so give --stream NAME. `forelog streams " + location()
                                + "` lists the names.");
            }
            guard.check(view);
        }
        Forelog log = openExisting();
        try {
            guard.check(log);
            return log;
        } catch (IOException e) {
            log.close();
            throw e;
        }
    }

    /** The refusal of a removal. Both texts are sentences without their full stop. */
    Failure stillWanted(String reason, String remedy) {
        return new Failure(
                Failure.OTHER,
                location() + ": " + reason + ". Nothing was removed. " + remedy + ". --force goes on all the same.");
    }

    Forelog open(Options options) throws LogException {
        Forelog log = Forelog.open(location(), options);
        opened(log, log.recovery());
        return log;
    }

    SharedLog openShared(Options options) throws LogException {
        SharedLog log = SharedLog.open(location(), options);
        opened(log, log.recovery());
        return log;
    }

    private void opened(Closeable log, Recovery recovery) {
        interruption().closes(location(), log, "The log was closed cleanly.");
        if (recovery.restored()) {
            streams().say(location() + ": " + recovery + ".");
        } else if (!recovery.closedCleanly()) {
            streams().say(location() + ": recovered: " + recovery + ".");
        }
    }

    /** False too if it cannot be told, as without a manifest. Whatever opens the log next reports that. */
    boolean isShared() throws IOException {
        try (LogView log = openView()) {
            return log.undatedStats().shared();
        } catch (LogException e) {
            return false;
        }
    }

    /** Checks the log, and of a shared one the streams too. */
    Verification verify() throws IOException {
        DamageReport.Check check = isShared()
                ? options -> SharedLog.verify(location(), options)
                : options -> Forelog.verify(location(), options);
        return DamageReport.of(streams(), location(), options(), "checking", check);
    }

    void warnOfLoss() {
        streams()
                .say("warning: " + location()
                        + ": its streams may have lost records or values. They take no changes until"
                        + " `forelog streams " + location() + " --accept-loss` is run.");
    }

    void sayWhatIsLeft(String done, ReadableLog log) throws LogException {
        long next = log.nextSequence();
        streams()
                .say(location() + ": " + done + (log instanceof LogView ? ". The log holds " : ". The stream holds ")
                        + Amounts.range(log.firstSequence(), next) + "; the next is " + next + ".");
    }
}
