<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.forelog</groupId>
    <artifactId>forelog-parent</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>forelog-streams</artifactId>
  <name>forelog-streams</name>
  <description>Many streams in one Forelog, for Raft groups and tenants</description>

  <properties>
    <module.name>io.forelog.streams</module.name>
    <javadoc.classPath>false</javadoc.classPath>
    <forkCount>2</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
