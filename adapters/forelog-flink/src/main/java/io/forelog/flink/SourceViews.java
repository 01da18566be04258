package io.forelog.flink;

import io.forelog.Forelog;
import io.forelog.LogView;
import io.forelog.Options;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.util.IOUtils;

/** A subtask's views, which the thread that reads shares with the one that saves cursors. Thread-safe. */
final class SourceViews implements AutoCloseable {
    private final SourceSettings settings;
    private final Options options;
    private final Map<String, LogView> views = new ConcurrentHashMap<>();

    SourceViews(SourceSettings settings) {
        this.settings = settings;
        this.options = settings.options.create();
    }

    LogView of(String name) throws IOException {
        LogView known = views.get(name);
        if (known != null) {
            return known;
        }
        LogView opened = Forelog.openView(settings.locationOf(name), options);
        known = views.putIfAbsent(name, opened);
        if (known == null) {
            return opened;
        }
        opened.close();
        return known;
    }

    void forget(String name) {
        IOUtils.closeQuietly(views.remove(name));
    }

    @Override
    public void close() {
        IOUtils.closeAllQuietly(views.values()); // They have nothing to flush.
    }
}
