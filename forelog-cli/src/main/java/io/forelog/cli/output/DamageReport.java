package io.forelog.cli.output;

import io.forelog.LogDamage;
import io.forelog.LogException;
import io.forelog.Options;
import io.forelog.Verification;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Prints each damaged place as a check or a repair finds it. */
public final class DamageReport extends ProgressLine {
    private final StandardStreams streams;

    public interface Check {
        Verification run(Options options) throws LogException;
    }

    private DamageReport(StandardStreams streams, String verb) {
        super(streams, verb);
        this.streams = streams;
    }

    public static Verification of(StandardStreams streams, String location, Options options, String verb, Check check)
            throws IOException {
        Verification result;
        try (DamageReport report = new DamageReport(streams, verb)) {
            result = check.run(options.withProgress(report));
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        for (String warning : result.warnings()) {
            streams.say("warning: " + warning + ".");
        }
        if (result.isIntact()) {
            streams.say(location + ": no damage in "
                    + Amounts.range(result.firstSequence(), result.nextSequence()) + " ("
                    + Amounts.size(result.bytes()) + ").");
        }
        return result;
    }

    @Override
    public void found(LogDamage damage) {
        close();
        try {
            streams.print(damage + ".");
        } catch (StandardStreams.ClosedPipe e) {
            // The exit code must still tell of the damage.
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
