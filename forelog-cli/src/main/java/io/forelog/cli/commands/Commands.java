package io.forelog.cli.commands;

import java.util.List;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;

/** The list of commands. */
public final class Commands {
    private static final List<Class<?>> ALL = List.of(
            AppendCommand.class,
            ReadCommand.class,
            TailCommand.class,
            InfoCommand.class,
            ListCommand.class,
            StreamsCommand.class,
            VerifyCommand.class,
            CheckCommand.class,
            RepairCommand.class,
            TrimCommand.class,
            TruncateCommand.class,
            CompactCommand.class,
            PurgeCommand.class,
            CheckpointCommand.class,
            RollbackCommand.class,
            CommitCommand.class,
            CursorCommand.class,
            CopyCommand.class,
            ArchiveCommand.class,
            RestoreCommand.class,
            ImportCommand.class,
            DeleteCommand.class,
            KeygenCommand.class,
            BenchCommand.class,
            CompletionCommand.class);

    private static final Set<String> DESTRUCTIVE = Set.of(
            "repair",
            "trim",
            "truncate",
            "compact",
            "purge",
            "rollback",
            "delete",
            "commit",
            "restore",
            "--restore",
            "--detach",
            "--accept-loss",
            "--take-over",
            "--force",
            "--at-most-once",
            "--truncate",
            "--salvage",
            "--delete",
            "--set");

    private Commands() {}

    /** Each command takes milliseconds to set up, so one that is named comes alone, unless it lists the others. */
    public static List<Class<?>> neededFor(String... arguments) {
        for (Class<?> command : ALL) {
            if (arguments.length > 0
                    && command != CompletionCommand.class
                    && command.getAnnotation(Command.class).name().equals(arguments[0])) {
                return List.of(command);
            }
        }
        return ALL;
    }

    /** Sets one of them up. */
    public static CommandLine lineOf(Class<?> command) {
        CommandLine line = new CommandLine(command);
        if (line.getCommand() instanceof BaseCommand usingALog) {
            CommandSpec spec = line.getCommandSpec();
            usingALog.withoutOptions().forEach(name -> spec.remove(spec.findOption(name)));
        }
        return line;
    }

    /** Whether a command or option can cost records or stop an owner. No one should run it because a guess said so. */
    public static boolean isDestructive(String name) {
        return DESTRUCTIVE.contains(name);
    }
}
