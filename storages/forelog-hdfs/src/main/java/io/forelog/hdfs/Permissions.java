package io.forelog.hdfs;

import io.forelog.storage.Audience;
import io.forelog.storage.support.Audiences;
import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Who can read a log on HDFS. The manifest is a new file each time, so the directory of the values has the mode that segments follow.
 * Only for use within a call of the cluster.
 */
final class Permissions {
    private final Cluster cluster;
    private final Path values;

    Permissions(Cluster cluster, Path values) {
        this.cluster = cluster;
        this.values = values;
    }

    Audience audience() throws IOException {
        Audience audience = Audience.EVERYONE;
        for (Path path = values; path != null; path = path.getParent()) {
            try {
                FileStatus found = cluster.files().getFileStatus(path);
                FsPermission mode = found.getPermission();
                audience = Audiences.through(
                        audience,
                        found.getGroup(),
                        mode.getGroupAction().implies(FsAction.EXECUTE),
                        mode.getOtherAction().implies(FsAction.EXECUTE));
            } catch (FileNotFoundException e) {
                return Audience.PRIVATE;
            }
        }
        return audience;
    }

    /** Before the log has a manifest or a segment. */
    void limitTo(Audience audience) throws IOException {
        if (audience.everyone()) {
            return;
        }
        cluster.files().mkdirs(values);
        FileStatus found = cluster.files().getFileStatus(values);
        FsPermission mode = found.getPermission();
        FsAction group = found.getGroup().equals(audience.group()) ? mode.getGroupAction() : FsAction.NONE;
        cluster.files().setPermission(values, new FsPermission(mode.getUserAction(), group, FsAction.NONE));
    }

    FsPermission forSegment() throws IOException {
        try {
            FsPermission mode = cluster.files().getFileStatus(values).getPermission();
            return new FsPermission(
                    FsAction.READ_WRITE,
                    mode.getGroupAction().and(FsAction.READ_WRITE),
                    mode.getOtherAction().and(FsAction.READ_WRITE));
        } catch (FileNotFoundException e) {
            return FsPermission.getFileDefault();
        }
    }
}
