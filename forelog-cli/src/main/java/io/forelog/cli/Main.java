package io.forelog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.cli.commands.Commands;
import io.forelog.cli.commands.Invocation;
import io.forelog.cli.output.Failure;
import io.forelog.cli.output.Interruption;
import io.forelog.cli.output.StandardStreams;
import io.forelog.cli.output.Warnings;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The {@code forelog} command. */
@Command(
        name = "forelog",
        description = "Writes, reads and looks after write-ahead logs.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  forelog append orders orders.txt",
            "  forelog read orders --follow",
            "  forelog info s3://bucket/orders"
        },
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:done",
            "1:other failure: no such log, I/O error, sequence out of range",
            "2:wrong usage or malformed input",
            "3:damage",
            "4:locked, or fenced by another owner",
            "5:full",
            "6:wrong or missing key",
            "130:stopped by Ctrl-C"
        })
public final class Main implements Invocation {
    private final StandardStreams streams;
    private final Interruption interruption;

    @Option(names = "--verbose", scope = CommandLine.ScopeType.INHERIT, order = 90, description = "Show stack traces.")
    boolean verbose;

    private Main(StandardStreams streams, Interruption interruption) {
        this.interruption = interruption;
        this.streams = streams;
    }

    @Override
    public StandardStreams streams() {
        return streams;
    }

    @Override
    public Interruption interruption() {
        return interruption;
    }

    public static void main(String[] arguments) {
        // No option uses these converters, and picocli would load and reflect on all their types.
        System.setProperty("picocli.converters.excludes", "java[.](sql|time).*");
        System.setOut(System.err); // What a library prints must not get among the records.
        StandardStreams streams = StandardStreams.system();
        Interruption interruption = new Interruption(streams);
        Runtime.getRuntime().addShutdownHook(new Thread(interruption, "interruption"));
        System.exit(run(streams, interruption, arguments));
    }

    static CommandLine commandLine(StandardStreams streams, Interruption interruption, String... arguments) {
        Main main = new Main(streams, interruption);
        CommandLine line = new CommandLine(main);
        for (Class<?> command : Commands.neededFor(arguments)) {
            line.addSubcommand(Commands.lineOf(command));
        }
        return line.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOut(new PrintWriter(new OutputStreamWriter(streams.out(), UTF_8)))
                .setExecutionStrategy(parsed -> {
                    EmptyArguments.refuse(parsed);
                    return new CommandLine.RunLast().execute(parsed);
                })
                .setParameterExceptionHandler((e, ignored) -> main.wrongUsage(e))
                .setExecutionExceptionHandler((e, ignored, parsed) -> main.failed(e));
    }

    static int run(StandardStreams streams, Interruption interruption, String... arguments) {
        CommandLine line = commandLine(streams, interruption, arguments);
        Main main = line.getCommand();
        Warnings warnings = new Warnings(streams);
        try (warnings) {
            int code = line.execute(arguments);
            line.getOut().flush();
            warnings.commandEnded(code);
            return code;
        } catch (OutOfMemoryError e) {
            return main.failed(e);
        } finally {
            interruption.commandEnded();
        }
    }

    private int wrongUsage(CommandLine.ParameterException error) {
        streams.say("forelog: " + error.getMessage());
        if (error instanceof CommandLine.UnmatchedArgumentException unmatched) {
            unmatched.getSuggestions().stream()
                    .findFirst()
                    .filter(nearest -> !Commands.isDestructive(nearest.substring(nearest.lastIndexOf(' ') + 1)))
                    .ifPresent(nearest -> streams.say("Did you mean " + nearest + "?"));
        }
        streams.say("Run `" + error.getCommandLine().getCommandSpec().qualifiedName() + " --help` for the usage.");
        return Failure.USAGE;
    }

    private int failed(Throwable error) {
        if (interruption.hasCome()) {
            return Failure.INTERRUPTED;
        }
        if (error instanceof StandardStreams.ClosedPipe) {
            return 0;
        }
        streams.say("forelog: " + Failure.describe(error));
        if (verbose) {
            StringWriter trace = new StringWriter();
            error.printStackTrace(new PrintWriter(trace));
            trace.toString().lines().forEach(streams::say);
        }
        return Failure.exitCode(error);
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Main.class.getPackage().getImplementationVersion();
            return new String[] {"forelog " + Objects.requireNonNullElse(version, "(not packaged)")};
        }
    }
}
