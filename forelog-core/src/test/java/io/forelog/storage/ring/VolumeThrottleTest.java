package io.forelog.storage.ring;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class VolumeThrottleTest {
    @Test
    void eachWriteDelaysTheNextByTheTighterLimit() {
        VolumeThrottle pacer = new VolumeThrottle(1000, 100 << 20);
        long start = System.nanoTime();
        assertThat(pacer.reserve(4096, start)).isEqualTo(start);
        assertThat(pacer.reserve(25 << 20, start)).isEqualTo(start + 1_000_000);
        assertThat(pacer.reserve(4096, start)).isEqualTo(start + 251_000_000);
        // Idle time earns no burst.
        assertThat(pacer.reserve(4096, start + 9_000_000_000L)).isEqualTo(start + 9_000_000_000L);
        assertThat(pacer.reserve(4096, start + 9_000_000_000L)).isEqualTo(start + 9_001_000_000L);
    }
}
