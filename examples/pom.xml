<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.forelog</groupId>
    <artifactId>forelog-parent</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>forelog-examples</artifactId>
  <description>Small programs built on Forelog</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-streams</artifactId>
    </dependency>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-jraft</artifactId>
    </dependency>
    <dependency>
      <groupId>com.alipay.sofa</groupId>
      <artifactId>jraft-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-microraft</artifactId>
    </dependency>
    <dependency>
      <groupId>io.microraft</groupId>
      <artifactId>microraft</artifactId>
    </dependency>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-pekko</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.pekko</groupId>
      <artifactId>pekko-persistence-typed_2.13</artifactId>
      <version>${pekko.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.forelog</groupId>
      <artifactId>forelog-kafka</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
      <version>${kafka.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
