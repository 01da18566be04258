package io.forelog.s3;

import io.forelog.testkit.Place;
import io.forelog.testkit.SimulatedObjectStore;
import io.forelog.testkit.SimulatedObjectStore.Fate;
import io.forelog.testkit.SimulatedObjectStore.Quirk;
import io.forelog.testkit.StorageContract;
import java.util.List;
import java.util.Map;
import java.util.Random;
import software.amazon.awssdk.services.s3.S3Client;

/** The contract on a store with every harmless quirk, behind a network that fails now and then. */
class SimulatedContractTest extends StorageContract {
    @Override
    protected Place newPlace() {
        SimulatedObjectStore store = new SimulatedObjectStore(
                1, Quirk.RAGGED_LISTINGS, Quirk.PARTIAL_DELETES, Quirk.MATCHES_MISSING_OBJECTS);
        Random random = new Random(1);
        List<Fate> fates = List.of(Fate.values());
        S3Client client = store.client(
                request -> random.nextInt(20) > 0 ? Fate.ANSWERED : fates.get(random.nextInt(fates.size())));
        return () -> new S3Provider()
                .open("s3://bucket/a log?poll=20ms&segment-flushes=20", Map.of(S3Provider.CLIENT, client));
    }
}
