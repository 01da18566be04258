package io.forelog.cli.commands;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(
        name = "completion",
        description = "Prints a script that makes bash and zsh complete commands and options.",
        footer = {"%nExample, for ~/.bashrc:", "  source <(forelog completion)"})
final class CompletionCommand implements Callable<Integer> {
    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @Override
    public Integer call() {
        CommandLine root = requireNonNull(spec).root().commandLine();
        root.getOut().print(AutoComplete.bash("forelog", root));
        return 0;
    }
}
