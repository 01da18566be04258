package io.forelog.flink;

import static io.forelog.flink.Clusters.environment;
import static io.forelog.flink.Clusters.withoutCheckpoints;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.forelog.Forelog;
import io.forelog.Header;
import io.forelog.LogView;
import io.forelog.Options;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.GlobalWindows;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the sink does in each kind of job, and with what an earlier job has left. */
class SinkJobsTest {
    @TempDir
    Path root;

    private ForelogSink<String> sink() {
        return ForelogSink.to(root.toString(), new SimpleStringSchema());
    }

    private LogView view(String name) throws IOException {
        return Forelog.openView(root.resolve(name));
    }

    private void write(ForelogSink<String> sink, String mode) throws Exception {
        StreamExecutionEnvironment env = withoutCheckpoints(1, mode);
        env.fromData("tea", "rice").sinkTo(sink);
        env.execute();
    }

    @Test
    void endlessJobWithoutCheckpointsIsRefusedBeforeItRuns() {
        StreamExecutionEnvironment env = withoutCheckpoints(1, "STREAMING");
        env.fromData("tea")
                .union(env.fromSource(Logs.source(root.resolve("in")), WatermarkStrategy.noWatermarks(), "in"))
                .map(String::strip)
                .sinkTo(sink());
        assertThatThrownBy(env::execute).hasMessageContainingAll("endless", "enableCheckpointing");
        assertThat(root).isEmptyDirectory();
    }

    @Test
    void boundedJobThatWouldEndWithoutItsLastCheckpointIsRefused() {
        String setting = "execution.checkpointing.checkpoints-after-tasks-finish";
        StreamExecutionEnvironment env = environment(1, Map.of(setting, "false"));
        env.fromData("tea").sinkTo(sink());
        assertThatThrownBy(env::execute).hasMessageContaining(setting);
    }

    @ParameterizedTest
    @ValueSource(strings = {"STREAMING", "BATCH"})
    void boundedJobWithoutCheckpointsKeepsWhatItWrote(String mode) throws Exception {
        write(sink(), mode);
        write(sink(), mode);
        try (LogView log = view("subtask-0")) {
            assertThat(log.committedSequence()).hasValue(4);
        }
    }

    @Test
    void outputOfAJobThatNeverCommittedIsNotRemovedUnasked() throws Exception {
        Logs.append(root.resolve("subtask-0"), 0, 0, true);
        Logs.append(root.resolve("subtask-0"), 0, 3, false);
        assertThatThrownBy(() -> write(sink(), "STREAMING")).hasStackTraceContaining("forelog commit --before 3");
        try (LogView log = view("subtask-0")) {
            log.commitBefore(3);
            write(sink(), "STREAMING");
            assertThat(log.committedSequence()).hasValue(5);
        }
    }

    @Test
    void logsOfAnEarlierJobWithMoreSubtasksGetAnOwnerForTheirRetention() throws Exception {
        Logs.append(root.resolve("subtask-3-after-7"), 0, 3, true);
        Logs.append(root.resolve("other"), 0, 3, true);
        write(sink().withOptions(() -> Options.defaults().withOwnerName("the new job")), "STREAMING");
        try (LogView spare = view("subtask-3-after-7");
                LogView other = view("other")) {
            assertThat(spare.stats().ownerName()).isEqualTo("the new job");
            assertThat(spare.committedSequence()).hasValue(3);
            assertThat(other.stats().ownerName()).isNotEqualTo("the new job");
        }
    }

    @Test
    void settingThatWouldBeMisreadIsRefusedAndMakesNoLog() {
        assertThatThrownBy(() -> write(
                        sink().withOptions(() -> Options.defaults().withProperty("ring.capacty", "1GiB")), "STREAMING"))
                .hasStackTraceContaining("The nearest is ring.capacity");
        assertThatThrownBy(() ->
                        write(ForelogSink.to(root + "/out?segment-size=1MiB", new SimpleStringSchema()), "STREAMING"))
                .hasStackTraceContaining("a directory has no settings");
        assertThat(root).isEmptyDirectory();
    }

    @Test
    void resultOfAGlobalWindowGetsTheTimeOfItsWriting() throws Exception {
        StreamExecutionEnvironment env = withoutCheckpoints(1, "STREAMING");
        env.fromData("tea", "rice")
                .windowAll(GlobalWindows.createWithEndOfStreamTrigger())
                .reduce(String::concat)
                .sinkTo(sink().withOptions(() ->
                        Options.defaults().withClock(Clock.fixed(Instant.ofEpochMilli(1234), ZoneOffset.UTC))));
        env.execute();
        try (LogView log = view("subtask-0")) {
            assertThat(log.stats().lastTimestamp()).hasValue(Instant.ofEpochMilli(1234));
        }
    }

    @Test
    void headersGoFromTheSinkToTheSource() throws Exception {
        write(sink().withHeaders(word -> List.of(new Header("length", new byte[] {(byte) word.length()}))), "BATCH");
        ForelogSource<String> source = ForelogSource.from(
                root.toString(),
                Types.STRING,
                (log, sequence, timestamp, key, value, headers) ->
                        headers.get(0).name() + " " + headers.get(0).value()[0]);

        assertThat(withoutCheckpoints(1, "STREAMING")
                        .fromSource(source.bounded(), WatermarkStrategy.noWatermarks(), "in")
                        .executeAndCollect(10))
                .containsExactly("length 3", "length 4");
    }
}
