package io.forelog.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.LogReader;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Base64;

/** What can be printed before a record's value. */
public enum Field {
    SEQUENCE,
    TIMESTAMP,
    KEY;

    /** The text has no tab and no line break. A record without a key gives an empty one. */
    String of(LogReader record, boolean base64) {
        return switch (this) {
            case SEQUENCE -> Long.toString(record.sequence());
            case TIMESTAMP -> Amounts.moment(Instant.ofEpochMilli(record.timestamp()));
            case KEY -> {
                ByteBuffer key = record.key();
                if (key == null) {
                    yield "";
                }
                yield base64
                        ? UTF_8.decode(Base64.getEncoder().encode(key)).toString()
                        : Escapes.text(key).replace("\t", "\\t");
            }
        };
    }
}
