package io.forelog.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.forelog.Options;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the manual to the code. */
class ManualIT {
    private static final Path ROOT = Path.of("../..");

    private static List<Path> files(String ending) throws IOException {
        List<Path> found = new ArrayList<>();
        Files.walkFileTree(ROOT, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
                return directory.endsWith("target") || directory.endsWith(".git")
                        ? FileVisitResult.SKIP_SUBTREE
                        : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                if (file.toString().endsWith(ending)) {
                    found.add(file);
                }
                return FileVisitResult.CONTINUE;
            }
        });
        return found;
    }

    private static String bare(String code) {
        return code.replaceAll("(?m)(^|\\s)//.*", "").replaceAll("\\s", "");
    }

    @Test
    void everyStatementOfAJavaExampleIsPartOfATestOrOfAnExampleThatOneRuns() throws IOException {
        StringBuilder tested = new StringBuilder();
        for (Path file : files(".java")) {
            if (file.toString().matches(".*(src.test|examples).*")) {
                tested.append(bare(Files.readString(file)));
            }
        }
        List<String> examples = new ArrayList<>();
        for (Path page : files(".md")) {
            Pattern.compile("(?s)```java\n(.*?)```")
                    .matcher(Files.readString(page))
                    .results()
                    .forEach(block -> examples.add(block.group(1)));
        }
        assertThat(examples).hasSizeGreaterThan(5);
        assertThat(examples.stream()
                        .flatMap(example -> Stream.of(bare(example).split("(?<=;)")))
                        .filter(statement -> tested.indexOf(statement) < 0))
                .isEmpty();
    }

    @Test
    void everyLinkLeadsToAFileAndAHeading() throws IOException {
        for (Path page : files(".md")) {
            for (MatchResult link : Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)")
                    .matcher(Files.readString(page))
                    .results()
                    .toList()) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                assertThat(target).exists();
                if (link.group(2) != null) {
                    assertThat(Files.readString(target))
                            .as("%s in %s", link.group(), page)
                            .containsPattern("(?im)^#+ " + link.group(2).replace("-", ".") + "$");
                }
            }
        }
    }

    @Test
    void eachTermIsExplainedOnce() throws IOException {
        List<String> terms = new ArrayList<>();
        for (Path page : files(".md")) {
            if (page.startsWith(ROOT.resolve("docs"))) {
                Pattern.compile("(?<![*\\w])\\*([A-Za-z][A-Za-z ]+)\\*")
                        .matcher(Files.readString(page))
                        .results()
                        .forEach(term ->
                                terms.add(term.group(1).toLowerCase(Locale.ROOT).replaceFirst("s$", "")));
            }
        }
        assertThat(terms).contains("owner").doesNotHaveDuplicates();
    }

    @Test
    void dependenciesAndTheTarballHaveTheVersionOfTheBuild() throws IOException {
        String version = Files.readString(ROOT.resolve("pom.xml")).replaceFirst("(?s).*?<version>(.*?)<.*", "$1");
        assertThat(bare(Files.readString(ROOT.resolve("README.md"))))
                .contains(
                        "<groupId>io.forelog</groupId><artifactId>forelog-core</artifactId><version>" + version + "<",
                        "\"io.forelog:forelog-core:" + version + "\"");
        assertThat(ROOT.resolve("docs/command-line.md")).content(UTF_8).contains("forelog-" + version + ".tar.gz");
    }

    @Test
    void everyOptionIsInTheTable() throws IOException {
        String page = Files.readString(ROOT.resolve("docs/library.md"));
        Stream.of(Options.class.getMethods())
                .filter(method -> method.getName().startsWith("with"))
                .forEach(method -> assertThat(page).containsPattern("(?m)^\\| [^|]*`" + method.getName() + "`"));
    }
}
