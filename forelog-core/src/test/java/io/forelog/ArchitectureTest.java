package io.forelog;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.forelog");

    @Test
    void packagesFormNoCycle() {
        slices().matching("io.(**)").should().beFreeOfCycles().check(CORE);
    }

    @Test
    void coreNeedsOnlyTheJdk() {
        classes()
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("io.forelog..", "java..", "jdk.jfr..", "org.jspecify..", "")
                .check(CORE);
    }

    @Test
    void engineKnowsNoParticularStorage() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.forelog.storage..")
                .and()
                .haveNameNotMatching("io.forelog.Location.*")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.forelog.storage.directory", "io.forelog.storage.ring", "io.forelog.storage.file")
                .check(CORE);
    }

    @Test
    void formatDoesNoIo() {
        noClasses()
                .that()
                .resideInAPackage("io.forelog.format")
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java.nio.(file|channels).*|io.forelog.storage.(Storage|Appender)")
                .check(CORE);
    }

    @Test
    void nothingMapsFilesOrUsesInterruptibleChannels() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java.nio.MappedByteBuffer|java.nio.channels.FileChannel")
                .check(CORE);
    }
}
