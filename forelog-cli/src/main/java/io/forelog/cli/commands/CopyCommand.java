package io.forelog.cli.commands;

import io.forelog.Forelog;
import io.forelog.LogView;
import io.forelog.cli.output.ProgressLine;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "copy",
        description = "Copies a log, which may be in use, to an empty location of any kind.",
        footer = {"%nExample:", "  forelog copy orders /backup/orders"})
final class CopyCommand extends CreatingCommand {
    @Parameters(index = "1", paramLabel = "TARGET", description = "A location that holds no log.")
    String target = "";

    @Override
    public Integer call() throws IOException {
        try (ProgressLine progress = new ProgressLine(streams(), "copying")) {
            Forelog.copy(location, target, options().withProgress(progress));
        }
        try (LogView copy = Forelog.openView(target)) {
            sayWhatIsLeft("copied to " + target, copy);
        }
        return 0;
    }
}
