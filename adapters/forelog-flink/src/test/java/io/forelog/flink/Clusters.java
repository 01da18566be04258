package io.forelog.flink;

import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Jobs on the loopback address. */
final class Clusters {
    private Clusters() {}

    /** Each job gets a MiniCluster of its own. */
    static StreamExecutionEnvironment environment(int parallelism, Map<String, String> settings) {
        Configuration configuration = Configuration.fromMap(Map.of(
                "restart-strategy.type",
                "fixed-delay",
                "restart-strategy.fixed-delay.attempts",
                "3",
                "restart-strategy.fixed-delay.delay",
                "10ms",
                "execution.checkpointing.interval",
                "100ms"));
        Stream.of(
                        "rest.address",
                        "rest.bind-address",
                        "jobmanager.rpc.address",
                        "jobmanager.bind-host",
                        "taskmanager.host",
                        "taskmanager.bind-host")
                .forEach(name -> configuration.setString(name, "127.0.0.1"));
        settings.forEach(configuration::setString);
        return StreamExecutionEnvironment.createLocalEnvironment(parallelism, configuration);
    }
}
