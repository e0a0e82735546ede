FROM maven:3.9.9-eclipse-temurin-17 AS jolokia
RUN mvn --batch-mode --quiet --strict-checksums org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
    -Dartifact=org.jolokia:jolokia-agent-jvm:2.2.9:jar:javaagent -DoutputDirectory=/jolokia

FROM cassandra:5.0.8
COPY --from=jolokia /jolokia/jolokia-agent-jvm-2.2.9-javaagent.jar /opt/jolokia/agent.jar
COPY jolokia-access.xml /opt/jolokia/access.xml
# Jolokia refuses every call if the server's user cannot read its policy.
RUN chmod -R a+rX /opt/jolokia
