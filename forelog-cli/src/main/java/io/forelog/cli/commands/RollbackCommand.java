package io.forelog.cli.commands;

import io.forelog.Forelog;
import io.forelog.cli.output.Amounts;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "rollback",
        description = "Removes all that came after a checkpoint.",
        footer = {"%nExample:", "  forelog rollback orders 7"})
final class RollbackCommand extends LogCommand {
    @Parameters(index = "1", paramLabel = "ID", description = "The checkpoint.")
    long id;

    @Override
    public Integer call() throws IOException {
        try (Forelog log = openExisting()) {
            long next = log.nextSequence();
            sayWhatIsLeft("removed " + Amounts.range(log.rollbackTo(id), next), log);
        }
        return 0;
    }
}
