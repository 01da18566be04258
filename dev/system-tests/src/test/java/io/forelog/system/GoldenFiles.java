package io.forelog.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.forelog.KeyRing;
import io.forelog.testkit.SimulatedObjectStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.io.TempDir;

/** Moves a log between a zip file and a named place on some storage. */
abstract class GoldenFiles {
    static final KeyRing KEYS =
            KeyRing.of(300, new SecretKeySpec("the key of the golden logs, 32 B".getBytes(UTF_8), "AES"));

    @TempDir
    Path directory;

    final SimulatedObjectStore store = new SimulatedObjectStore(1);

    static boolean isToBeWritten(Path zip) {
        return !Files.exists(zip) && "write".equals(System.getProperty("forelog.golden"));
    }

    String location(String storage, String name) throws IOException {
        Path folder = Files.createDirectories(directory.resolve(name));
        return switch (storage) {
            case "ring" -> "ring:" + folder.resolve("ring") + "?capacity=1MiB&block=4096";
            case "s3" -> "s3://bucket/" + name;
            case "hdfs" -> Servers.hdfs().getURI() + folder.toString();
            default -> folder.toString();
        };
    }

    private org.apache.hadoop.fs.Path onHdfs(String name, String file) {
        return new org.apache.hadoop.fs.Path(
                directory.resolve(name).resolve(file).toString());
    }

    void unpack(Path zip, String storage, String name) throws IOException {
        try (ZipInputStream in = new ZipInputStream(Files.newInputStream(zip))) {
            for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
                if (storage.equals("s3")) {
                    store.set(name + "/" + entry.getName(), in.readAllBytes());
                } else if (storage.equals("hdfs")) {
                    try (OutputStream out = Servers.hdfs().getFileSystem().create(onHdfs(name, entry.getName()))) {
                        in.transferTo(out);
                    }
                } else {
                    Files.copy(
                            in, Files.createDirectories(directory.resolve(name)).resolve(entry.getName()));
                }
            }
        }
    }

    void pack(String storage, String name, Path zip) throws IOException {
        Map<String, byte[]> files = new TreeMap<>();
        store.objects().entrySet().stream()
                .filter(object -> object.getKey().startsWith(name + "/"))
                .forEach(object -> files.put(object.getKey().substring(name.length() + 1), object.getValue()));
        try (Stream<Path> local = Files.list(Files.createDirectories(directory.resolve(name)))) {
            for (Path file : local.toList()) {
                files.put(file.getFileName().toString(), Files.readAllBytes(file));
            }
        }
        if (storage.equals("hdfs")) {
            var hdfs = Servers.hdfs().getFileSystem();
            for (var all = hdfs.listFiles(onHdfs(name, ""), true); all.hasNext(); ) {
                var file = all.next().getPath();
                try (InputStream in = hdfs.open(file)) {
                    files.put(file.toString().replaceFirst(".*/" + name + "/", ""), in.readAllBytes());
                }
            }
        }
        Files.createDirectories(zip.getParent());
        try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(zip))) {
            for (Map.Entry<String, byte[]> file : files.entrySet()) {
                out.putNextEntry(new ZipEntry(file.getKey()));
                out.write(file.getValue());
            }
        }
    }
}
