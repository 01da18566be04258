package io.forelog.testkit;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A directory: its entries as they can be seen, as they are on the disk, and the changes between. */
final class DirectoryNode implements Node {
    /** Takes a name from a node, gives it one, or both at once. */
    private record Change(
            Node node, @Nullable String from, @Nullable String to) {
        void applyTo(Map<String, Node> entries) {
            if ((from == null || entries.remove(from, node)) && to != null) {
                entries.put(to, node);
            }
        }
    }

    private final Map<String, Node> visible = new TreeMap<>();
    private final Map<String, Node> stored = new TreeMap<>();
    private final List<Change> unsynced = new ArrayList<>();

    @Nullable
    Node get(String name) {
        return visible.get(name);
    }

    List<String> names() {
        return List.copyOf(visible.keySet());
    }

    void change(Node node, @Nullable String from, @Nullable String to) {
        Change change = new Change(node, from, to);
        change.applyTo(visible);
        unsynced.add(change);
    }

    @Override
    public void sync() {
        stored.clear();
        stored.putAll(visible);
        unsynced.clear();
    }

    int countNames(FileNode file) {
        int count = 0;
        for (Node node : visible.values()) {
            count += node instanceof DirectoryNode directory ? directory.countNames(file) : node.equals(file) ? 1 : 0;
        }
        return count;
    }

    void collectFiles(Set<FileNode> files) {
        for (Node node : visible.values()) {
            if (node instanceof DirectoryNode directory) {
                directory.collectFiles(files);
            } else {
                files.add((FileNode) node);
            }
        }
    }

    @Override
    public DirectoryNode afterPowerLoss(Random chance, double share) {
        DirectoryNode left = new DirectoryNode();
        left.visible.putAll(stored);
        for (Change change : unsynced) {
            if (chance.nextDouble() < share) {
                change.applyTo(left.visible);
            }
        }
        left.visible.replaceAll((name, node) -> node.afterPowerLoss(chance, share));
        left.sync();
        return left;
    }

    @Override
    public DirectoryNode copy(IdentityHashMap<Node, Node> copies) {
        if (copies.get(this) instanceof DirectoryNode done) {
            return done;
        }
        DirectoryNode copy = new DirectoryNode();
        copies.put(this, copy);
        visible.forEach((name, node) -> copy.visible.put(name, node.copy(copies)));
        stored.forEach((name, node) -> copy.stored.put(name, node.copy(copies)));
        unsynced.forEach(change -> copy.unsynced.add(new Change(change.node.copy(copies), change.from, change.to)));
        return copy;
    }

    @Override
    public long fingerprint() {
        long hash = 2;
        for (Map.Entry<String, Node> entry : visible.entrySet()) {
            hash = Node.mix(
                    Node.mix(hash, entry.getKey().hashCode()), entry.getValue().fingerprint());
        }
        return hash;
    }
}
