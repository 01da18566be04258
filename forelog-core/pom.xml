<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.forelog</groupId>
    <artifactId>forelog-parent</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>forelog-core</artifactId>
  <name>forelog-core</name>
  <description>The Forelog library. It needs only the JDK.</description>

  <properties>
    <javadoc.classPath>false</javadoc.classPath>
    <forkCount>2</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcprov-jdk18on</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer-junit</artifactId>
      <version>0.30.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>at.yawk.lz4</groupId>
      <artifactId>lz4-java</artifactId>
      <version>${lz4.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.github.luben</groupId>
      <artifactId>zstd-jni</artifactId>
      <version>${zstd.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <!-- Javadoc would take the packages with a qualified export for a part of the API. -->
          <sourceFileIncludes>
            <sourceFileInclude>module-info.java</sourceFileInclude>
            <sourceFileInclude>io/forelog/*.java</sourceFileInclude>
            <sourceFileInclude>io/forelog/storage/*.java</sourceFileInclude>
          </sourceFileIncludes>
          <sourceFileExcludes>
            <sourceFileExclude>io/forelog/Internals.java</sourceFileExclude>
          </sourceFileExcludes>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <compilerArgs combine.children="append">
            <!-- Otherwise the first use of each shape of concatenation makes classes, which a restart waits for. -->
            <arg>-XDstringConcat=inline</arg>
          </compilerArgs>
        </configuration>
        <executions>
          <!-- The tests need the simulated disk and the codecs, whose modules depend on this one. So they compile those sources too. -->
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.build.testSourceDirectory}</root>
                <root>${project.basedir}/../forelog-testkit/src/main/java</root>
                <root>${project.basedir}/../codecs/forelog-lz4/src/main/java/io</root>
                <root>${project.basedir}/../codecs/forelog-zstd/src/main/java/io</root>
              </compileSourceRoots>
              <testExcludes>
                <exclude>io/forelog/testkit/SimulatedClient.java</exclude>
                <exclude>io/forelog/testkit/SimulatedObjectStore.java</exclude>
                <exclude>io/forelog/testkit/StoredObjects.java</exclude>
              </testExcludes>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
