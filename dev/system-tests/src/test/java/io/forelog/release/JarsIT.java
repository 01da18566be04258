package io.forelog.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** What is in the jars that are published. */
class JarsIT {
    private static final Path ROOT = Path.of("../..");

    private static String textOf(ZipFile jar, String name) throws IOException {
        ZipEntry entry = jar.getEntry(name);
        assertThat(entry).as("%s in %s", name, jar.getName()).isNotNull();
        return new String(jar.getInputStream(entry).readAllBytes(), UTF_8);
    }

    @Test
    void everyLibraryIsInTheBomAndItsJarsHaveTheLicenceAndTheNotice() throws IOException {
        List<String> libraries = Pattern.compile("<module>((?!dev/|examples|forelog-bom|forelog-cli).*)</module>")
                .matcher(Files.readString(ROOT.resolve("pom.xml")))
                .results()
                .map(module -> module.group(1))
                .toList();
        assertThat(libraries).hasSizeGreaterThan(10);
        for (String module : libraries) {
            assertThat(ROOT.resolve("forelog-bom/pom.xml"))
                    .content(UTF_8)
                    .contains(">" + Path.of(module).getFileName() + "<");
            try (Stream<Path> built = Files.list(ROOT.resolve(module).resolve("target"))) {
                assertThat(built.filter(file -> file.toString().endsWith(".jar")))
                        .isNotEmpty()
                        .allSatisfy(JarsIT::assertLicensed);
            }
        }
    }

    private static void assertLicensed(Path file) throws IOException {
        try (ZipFile jar = new ZipFile(file.toFile())) {
            for (String name : List.of("LICENSE", "NOTICE")) {
                assertThat(textOf(jar, "META-INF/" + name)).contains(Files.readString(ROOT.resolve(name)));
            }
        }
    }

    @Test
    void toolNamesEveryLibraryThatItBundles() throws IOException {
        Path tool = ROOT.resolve("forelog-cli/target/forelog.jar");
        assertLicensed(tool);
        try (ZipFile jar = new ZipFile(tool.toFile())) {
            List<String> named = textOf(jar, "META-INF/THIRD-PARTY")
                    .lines()
                    .map(line -> line.split(" ", 2)[0].replace('.', '/') + "/")
                    .toList();
            assertThat(jar.stream()
                            .map(entry -> entry.getName().replaceFirst("^META-INF/versions/\\d+/", ""))
                            .filter(name -> name.endsWith(".class") && !name.startsWith("io/forelog/"))
                            .filter(name -> named.stream().noneMatch(name::startsWith)))
                    .isEmpty();
        }
    }
}
