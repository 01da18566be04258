package io.forelog.storage.directory;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;

import io.forelog.storage.file.FileFacts;
import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Path;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Tells of the next change in a log's directory. A user may have only a few watch services, so all logs in the JVM share one, and
 * its two threads, from when the first needs it until the last of those is closed. Thread-safe.
 */
final class DirectoryChanges {
    private record Listener(DirectoryChanges owner, Runnable task) {}

    /** It guards the shared service, and joining and leaving it. */
    private static final ReentrantLock LOCK = new ReentrantLock();

    private static @Nullable Service shared;

    private final Path directory;
    private volatile @Nullable Service service;
    private volatile boolean unable;

    DirectoryChanges(Path directory) {
        this.directory = directory;
    }

    /** Returns false if the caller must poll. It then always will, as when the system's limit of watches is reached. */
    boolean watch(Runnable task) {
        // Without the lock, which all logs share: a remote file system may not answer.
        if (unable || (service == null && !FileFacts.tellsOfChanges(directory))) {
            unable = true;
            return false;
        }
        LOCK.lock();
        try {
            if (!unable) {
                Service own = service == null ? join() : service;
                WatchKey key = directory.register(own.keys, ENTRY_CREATE, ENTRY_DELETE, ENTRY_MODIFY);
                own.listeners.computeIfAbsent(key, unused -> new ArrayList<>()).add(new Listener(this, task));
            }
            return !unable;
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            unable = true;
            System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, directory + " will be polled", e);
            return false;
        } finally {
            LOCK.unlock();
        }
    }

    private Service join() throws IOException {
        Service own = shared == null ? new Service(directory.getFileSystem().newWatchService()).started() : shared;
        shared = own;
        service = own;
        own.users++;
        return own;
    }

    void close() {
        Service last = null;
        LOCK.lock();
        try {
            unable = true;
            if (service != null) {
                service.forget(this);
                if (--service.users == 0) {
                    last = service;
                    shared = null;
                }
                service = null;
            }
        } finally {
            LOCK.unlock();
        }
        if (last != null) {
            last.stop();
        }
    }

    private static final class Service {
        final WatchService keys;
        final Map<WatchKey, List<Listener>> listeners = new HashMap<>();
        final Thread thread = new Thread(null, this::tell, "forelog-watching", 0, false);
        int users;

        Service(WatchService keys) {
            this.keys = keys;
        }

        Service started() {
            try {
                thread.setDaemon(true);
                thread.start();
                return this;
            } catch (RuntimeException | OutOfMemoryError e) {
                stop();
                throw e;
            }
        }

        private void tell() {
            while (true) {
                WatchKey key;
                try {
                    key = keys.take();
                } catch (InterruptedException e) {
                    continue; // Only closing the service ends this thread.
                } catch (ClosedWatchServiceException e) {
                    return;
                }
                List<Listener> due;
                LOCK.lock();
                try {
                    key.cancel();
                    due = listeners.remove(key);
                } finally {
                    LOCK.unlock();
                }
                if (due != null) {
                    due.forEach(listener -> listener.task.run());
                }
            }
        }

        void forget(DirectoryChanges owner) {
            for (WatchKey key : List.copyOf(listeners.keySet())) {
                List<Listener> rest = listeners.computeIfPresent(key, (same, all) -> {
                    all.removeIf(listener -> listener.owner.equals(owner));
                    return all.isEmpty() ? null : all;
                });
                if (rest == null) {
                    key.cancel();
                }
            }
        }

        void stop() {
            try {
                keys.close();
                thread.join(1000);
            } catch (IOException e) {
                System.getLogger("io.forelog").log(System.Logger.Level.DEBUG, "closing the watch service", e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
