<?xml version="1.0" encoding="UTF-8"?>
<!-- Run tools/java/build, which first makes the native libraries and then sets redoflow.build. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>redoflow</groupId>
  <artifactId>redoflow</artifactId>
  <version>0.1.0</version>
  <description>Turns Oracle LogMiner's SQL_REDO into typed change records.</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <properties>
    <redoflow.build>${project.basedir}/../../../build/release/tools/java</redoflow.build>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <build>
    <finalName>redoflow</finalName>
    <directory>${redoflow.build}/maven</directory>
    <sourceDirectory>src</sourceDirectory>
    <resources>
      <resource>
        <directory>${redoflow.build}/resources</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <proc>none</proc>
          <failOnWarning>true</failOnWarning>
          <compilerArgs>
            <!-- Not "all": newer JDKs would then warn of System.load. -->
            <arg>-Xlint:cast,deprecation,fallthrough,finally,rawtypes,serial,static,try,unchecked</arg>
            <arg>-Xdoclint:all,-missing</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.1</version>
        <configuration>
          <archive>
            <manifest>
              <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
            </manifest>
            <manifestEntries>
              <Automatic-Module-Name>redoflow</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
