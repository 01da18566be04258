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

  <artifactId>forelog-zstd</artifactId>
  <name>forelog-zstd</name>
  <description>Zstandard compression for Forelog</description>

  <properties>
    <module.name>io.forelog.zstd</module.name>
    <javadoc.classPath>false</javadoc.classPath>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-core</artifactId>
    </dependency>
    <dependency>
      <groupId>com.github.luben</groupId>
      <artifactId>zstd-jni</artifactId>
      <version>${zstd.version}</version>
    </dependency>
  </dependencies>
</project>
