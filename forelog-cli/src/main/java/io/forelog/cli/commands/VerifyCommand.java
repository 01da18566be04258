package io.forelog.cli.commands;

import io.forelog.Verification;
import io.forelog.cli.output.Amounts;
import io.forelog.cli.output.Failure;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
        name = "verify",
        description = "Checks every byte that matters, and lists all damage. The log may be in use.",
        footer = {"%nExample:", "  forelog verify orders"})
final class VerifyCommand extends LogCommand {
    @Override
    List<String> withoutOptions() {
        return OwnerOptions.FOR_OWNERS;
    }

    @Override
    public Integer call() throws IOException {
        Verification result = verify();
        if (result.isIntact()) {
            return 0;
        }
        streams()
                .say(location + ": damage in " + Amounts.count(result.damageCount(), "place") + ". Run `forelog repair "
                        + location + "` to see your options.");
        return Failure.DAMAGE;
    }
}
