package io.forelog.cleanup;

import io.forelog.edit.LogEditor;
import io.forelog.manifest.OwnerState;
import io.forelog.manifest.SpaceReclaimer;
import io.forelog.read.ReadAccess;
import io.forelog.rewrite.SegmentRewriter;
import io.forelog.write.LogWriter;
import io.forelog.write.WriteSettings;

/** The parts of an owner with which its log is cleaned. */
public record CleanupTools(
        ReadAccess access,
        OwnerState state,
        LogWriter writer,
        LogEditor editor,
        SegmentRewriter rewriter,
        SpaceReclaimer reclaimer,
        WriteSettings write) {}
