package io.forelog.system;

import io.forelog.Forelog;
import io.forelog.LogBatch;
import io.forelog.LogReader;
import java.io.IOException;
import java.util.Arrays;

/** Is compiled against the first release, and then run on both: {@code write} or {@code extend}, the name of a {@link GoldenLog}, and a location. */
final class FirstReleaseProgram {
    private FirstReleaseProgram() {}

    public static void main(String[] arguments) throws IOException {
        GoldenLog golden = GoldenLog.valueOf(arguments[1]);
        if (arguments[0].equals("write")) {
            golden.write(
                    arguments[2], GoldenLog.OPTIONS, () -> Runtime.getRuntime().halt(0));
        }
        try (Forelog log = Forelog.open(arguments[2], GoldenLog.OPTIONS);
                LogReader reader = log.reader(log.firstSequence())) {
            long whole = 0;
            while (reader.next()) {
                whole += Arrays.equals(log.read(reader.sequence()).value(), golden.value(reader.sequence())) ? 1 : 0;
            }
            long next = log.nextSequence();
            log.append(new LogBatch().add(GoldenLog.key(next), golden.value(next), GoldenLog.timestamp(next)));
            System.out.print(whole + " whole, damage "
                    + Forelog.verify(arguments[2], GoldenLog.OPTIONS).damage());
        }
    }
}
