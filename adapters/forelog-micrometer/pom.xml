<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.forelog</groupId>
    <artifactId>forelog-parent</artifactId>
    <version>1.0.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>forelog-micrometer</artifactId>
  <name>forelog-micrometer</name>
  <description>Binds a log's figures to Micrometer</description>

  <properties>
    <module.name>io.forelog.micrometer</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-core</artifactId>
    </dependency>
    <!-- For SharedLogMetrics alone. -->
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-streams</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>1.18.0</version>
    </dependency>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
      <version>1.18.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.23.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
