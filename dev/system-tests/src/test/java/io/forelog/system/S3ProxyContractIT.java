package io.forelog.system;

import io.forelog.s3.S3Provider;
import io.forelog.storage.Storage;
import io.forelog.testkit.Place;
import io.forelog.testkit.StorageContract;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Map;
import org.junit.jupiter.api.Tag;

@Tag("heavy")
class S3ProxyContractIT extends StorageContract {
    /** S3Proxy checks {@code If-Match} and writes in two steps, so swaps take turns here. They race on MinIO. */
    @Override
    protected Place newPlace() throws IOException {
        String location = Servers.newLocation("s3proxy");
        Object turn = new Object();
        return () -> {
            Storage storage = new S3Provider().open(location, Map.of());
            InvocationHandler inTurn = (proxy, method, arguments) -> {
                synchronized (method.getName().equals("swap") ? turn : new Object()) {
                    try {
                        return method.invoke(storage, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }
            };
            return (Storage)
                    Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Storage.class}, inTurn);
        };
    }
}
