package io.forelog.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.Forelog;
import io.forelog.LogReader;
import io.forelog.LogView;
import io.forelog.Options;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import org.apache.spark.sql.SparkSession;

/** Spark sessions on the loopback address. */
final class Sessions {
    private Sessions() {}

    static SparkSession.Builder local(String master, Path warehouse) {
        return SparkSession.builder()
                .master(master)
                .config("spark.ui.enabled", false)
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.sql.shuffle.partitions", 2)
                .config("spark.sql.warehouse.dir", warehouse.toString());
    }

    /** The committed values of each log below a root. */
    static Map<String, List<String>> committed(String root) throws IOException {
        Map<String, List<String>> logs = new TreeMap<>();
        for (Map.Entry<String, String> log :
                Forelog.listBelow(root, Options.defaults()).entrySet()) {
            if (log.getKey().startsWith("_")) {
                continue;
            }
            List<String> values = new ArrayList<>();
            try (LogView view = Forelog.openView(log.getValue());
                    LogReader reader = view.committedReader(view.firstSequence())) {
                while (reader.next()) {
                    values.add(UTF_8.decode(reader.value()).toString());
                }
            }
            logs.put(log.getKey(), values);
        }
        return logs;
    }

    /** Collects what the library warns of. */
    static List<String> warningsOf(Runnable work) {
        List<String> warnings = new CopyOnWriteArrayList<>();
        Logger library = Logger.getLogger("io.forelog");
        library.setFilter(record -> !warnings.add(record.getMessage()));
        try {
            work.run();
        } finally {
            library.setFilter(null);
        }
        return warnings;
    }
}
