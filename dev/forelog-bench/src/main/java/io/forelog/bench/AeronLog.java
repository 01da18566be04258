package io.forelog.bench;

import io.aeron.Aeron;
import io.aeron.ChannelUri;
import io.aeron.ChannelUriStringBuilder;
import io.aeron.CommonContext;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.ImageFragmentAssembler;
import io.aeron.Publication;
import io.aeron.RethrowingErrorHandler;
import io.aeron.Subscription;
import io.aeron.archive.Archive;
import io.aeron.archive.ArchiveThreadingMode;
import io.aeron.archive.checksum.Checksums;
import io.aeron.archive.client.AeronArchive;
import io.aeron.archive.client.ReplayParams;
import io.aeron.archive.codecs.SourceLocation;
import io.aeron.archive.status.RecordingPos;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.driver.status.SystemCounterDescriptor;
import io.aeron.logbuffer.FragmentHandler;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.agrona.CloseHelper;
import org.agrona.IoUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.YieldingIdleStrategy;
import org.agrona.concurrent.status.CountersReader;
import org.jspecify.annotations.Nullable;

/**
 * One recording in an embedded Aeron Archive, fed over IPC. The archive syncs each block that it writes, and only
 * then advances the recording's position.
 *
 * <p>The caller runs the driver and the archive itself, in Aeron's invoker mode. On two cores that is quicker than
 * giving them a thread, and an idle log uses no processor time.
 */
final class AeronLog implements Log {
    private static final String IPC = CommonContext.IPC_CHANNEL;
    private static final long RECORDING = 0;
    private static final int RECORD_STREAM = 1001;
    private static final int REPLAY_STREAM = 1002;
    private static final int TERM_BYTES = 4 << 20;
    private static final int LARGEST_MTU = 65_504;

    /** For every liveness timeout, since nobody sends heartbeats between calls. */
    private static final long PATIENCE_NANOS = TimeUnit.HOURS.toNanos(1);

    private final LentGroupCommit group = new LentGroupCommit(this);
    private final UnsafeBuffer message = new UnsafeBuffer();
    private final File sharedMemory = new File(CommonContext.generateRandomDirName());
    private final MediaDriver driver;
    private final Archive server;
    private final Aeron aeron;
    private final AeronArchive archive;
    private final ExclusivePublication publication;
    private final CountersReader counters;
    private final int syncedPositionCounter;
    private volatile @Nullable Throwable failure;
    private long mark;

    AeronLog(Path directory) {
        driver = MediaDriver.launch(driverSettings());
        aeron = connect();
        server = Archive.launch(archiveSettings(directory));
        archive = AeronArchive.connect(new AeronArchive.Context()
                .aeron(aeron)
                .agentInvoker(server.invoker())
                .controlRequestChannel(IPC)
                .controlResponseChannel(IPC));
        publication = startOrExtendRecording();
        counters = aeron.countersReader();
        await(() -> findCounter() != CountersReader.NULL_COUNTER_ID);
        syncedPositionCounter = findCounter();
        // All of it is mapped by now, and a killed process would leave it behind.
        IoUtil.delete(sharedMemory, false);
    }

    private Aeron connect() {
        return Aeron.connect(new Aeron.Context()
                .aeronDirectoryName(sharedMemory.getPath())
                .driverTimeoutMs(TimeUnit.NANOSECONDS.toMillis(PATIENCE_NANOS))
                .useConductorAgentInvoker(true)
                .driverAgentInvoker(driver.sharedAgentInvoker())
                .awaitingIdleStrategy(YieldingIdleStrategy.INSTANCE)
                .errorHandler(this::fail)
                .subscriberErrorHandler(RethrowingErrorHandler.INSTANCE));
    }

    private MediaDriver.Context driverSettings() {
        return new MediaDriver.Context()
                .aeronDirectoryName(sharedMemory.getPath())
                .dirDeleteOnShutdown(true)
                .threadingMode(ThreadingMode.INVOKER)
                .termBufferSparseFile(true)
                .performStorageChecks(false)
                .ipcTermBufferLength(TERM_BYTES)
                .ipcMtuLength(LARGEST_MTU)
                .clientLivenessTimeoutNs(PATIENCE_NANOS)
                .publicationUnblockTimeoutNs(2 * PATIENCE_NANOS)
                .errorHandler(this::fail);
    }

    private Archive.Context archiveSettings(Path directory) {
        return new Archive.Context()
                .archiveDir(directory.toFile())
                .errorHandler(this::fail)
                // A killed archive's mark file bars the next one for ten seconds, and no setting shortens that.
                .markFileDir(sharedMemory)
                .threadingMode(ArchiveThreadingMode.INVOKER)
                .mediaDriverAgentInvoker(driver.sharedAgentInvoker())
                .aeron(aeron)
                .errorCounter(driver.context().systemCounters().get(SystemCounterDescriptor.ERRORS))
                .controlChannelEnabled(false)
                .recordingEventsEnabled(false)
                .replicationChannel(IPC)
                .archiveClientContext(new AeronArchive.Context().controlResponseChannel(IPC))
                .connectTimeoutNs(2 * PATIENCE_NANOS)
                .sessionLivenessCheckIntervalNs(PATIENCE_NANOS)
                .segmentFileLength(SEGMENT_BYTES)
                // Each block costs a sync, so let it take all that waits in a term.
                .fileIoMaxLength(TERM_BYTES)
                .fileSyncLevel(1)
                .catalogFileSyncLevel(1)
                .recordChecksum(Checksums.crc32c())
                .replayChecksum(Checksums.crc32c());
    }

    private ExclusivePublication startOrExtendRecording() {
        ChannelUriStringBuilder channel = new ChannelUriStringBuilder(IPC);
        int found = archive.listRecording(
                RECORDING,
                (control, correlation, id, began, ended, start, stop, firstTerm, segment, term, mtu, a, b, c, d, e) ->
                        channel.initialPosition(stop, firstTerm, term));
        if (found == 0) {
            archive.startRecording(IPC, RECORD_STREAM, SourceLocation.LOCAL);
        } else {
            archive.extendRecording(RECORDING, IPC, RECORD_STREAM, SourceLocation.LOCAL);
        }
        return aeron.addExclusivePublication(channel.build(), RECORD_STREAM);
    }

    private int findCounter() {
        return RecordingPos.findCounterIdByRecording(counters, RECORDING, archive.archiveId());
    }

    private void fail(Throwable cause) {
        failure = cause;
    }

    private void await(BooleanSupplier done) {
        while (!done.getAsBoolean()) {
            if (failure != null) {
                throw new IllegalStateException("Aeron failed", failure);
            }
            server.invoker().invoke();
        }
    }

    @Override
    public void append(byte[] value) throws Exception {
        group.append(value);
    }

    @Override
    public void write(byte[] value) {
        message.wrap(value);
        if (!offer()) {
            await(this::offer);
        }
    }

    private boolean offer() {
        long result = publication.offer(message);
        if (result == Publication.CLOSED || result == Publication.MAX_POSITION_EXCEEDED) {
            throw new IllegalStateException(Publication.errorString(result));
        }
        return result > 0;
    }

    @Override
    public void sync() {
        await(() -> counters.getCounterValue(syncedPositionCounter) >= publication.position());
    }

    @Override
    public void trim() {
        long start = archive.getStartPosition(RECORDING);
        long newStart = AeronArchive.segmentFileBasePosition(start, mark, TERM_BYTES, SEGMENT_BYTES);
        if (newStart > start) {
            archive.purgeSegments(RECORDING, newStart);
        }
        mark = counters.getCounterValue(syncedPositionCounter);
    }

    @Override
    public long replay() throws IOException {
        Files.createDirectories(sharedMemory.toPath().resolve("publications"));
        long start = archive.getStartPosition(RECORDING);
        long end = counters.getCounterValue(syncedPositionCounter);
        ReplayParams range =
                new ReplayParams().position(start).length(end - start).fileIoMaxLength(BATCH_BYTES);
        int session = (int) archive.startReplay(RECORDING, IPC, REPLAY_STREAM, range);
        try (Subscription replay = aeron.addSubscription(ChannelUri.addSessionId(IPC, session), REPLAY_STREAM)) {
            await(replay::isConnected);
            Image image = replay.imageAtIndex(0);
            long[] sum = {0};
            FragmentHandler add =
                    new ImageFragmentAssembler((bytes, at, length, header) -> sum[0] += length + bytes.getByte(at));
            while (image.position() < end) {
                await(() -> image.poll(add, 1024) > 0 || image.position() >= end);
            }
            return sum[0];
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(archive, server, aeron, driver);
    }
}
