package io.forelog.spark;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.spark.sql.connector.read.streaming.Offset;

/**
 * How far a streaming query has come in each log. For a root the JSON is {@code {"logs":{NAME:OFFSET}}}, and for one log it
 * is that log's offset. Spark keeps it in the checkpoint, so the form must not change.
 */
final class Offsets extends Offset {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final boolean ofRoot;
    final NavigableMap<String, LogOffset> logs = new TreeMap<>();

    Offsets(boolean ofRoot) {
        this.ofRoot = ofRoot;
    }

    static Offsets parse(String json, boolean ofRoot) {
        JsonNode tree;
        try {
            tree = JSON.readTree(json);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException("the checkpoint has an offset that is not Forelog's: " + json, e);
        }
        if (tree.has(ofRoot ? "log" : "logs")) {
            throw new IllegalArgumentException("the checkpoint was taken of "
                    + (ofRoot
                            ? "one log, and there is none at this location"
                            : "a root, and this location is one log"));
        }
        Offsets offsets = new Offsets(ofRoot);
        if (ofRoot && tree.has("logs")) {
            JsonNode logs = tree.get("logs");
            logs.fieldNames().forEachRemaining(name -> offsets.logs.put(name, LogOffset.of(logs.get(name))));
        } else {
            offsets.logs.put("", LogOffset.of(tree));
        }
        return offsets;
    }

    @Override
    public String json() {
        if (!ofRoot) {
            return logs.firstEntry().getValue().json();
        }
        ObjectNode tree = JSON.createObjectNode();
        ObjectNode each = tree.putObject("logs");
        logs.forEach((name, offset) -> each.putRawValue(name, new RawValue(offset.json())));
        return tree.toString();
    }
}
