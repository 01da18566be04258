package io.forelog.system;

import io.forelog.s3.S3Provider;
import io.forelog.testkit.Place;
import io.forelog.testkit.StorageContract;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Tag;

@Tag("heavy")
class MinioContractIT extends StorageContract {
    @Override
    protected Place newPlace() throws IOException {
        String location = Servers.newLocation("minio");
        return () -> new S3Provider().open(location, Map.of());
    }
}
