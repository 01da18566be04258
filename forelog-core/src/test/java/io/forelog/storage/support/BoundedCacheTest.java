package io.forelog.storage.support;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BoundedCacheTest {
    private final BoundedCache<String, Integer> cache = new BoundedCache<>(10);

    @Test
    void valuesThatWereUsedLongestAgoMakeRoom() {
        cache.put("a", 1, 4);
        cache.put("b", 2, 3);
        assertThat(cache.put("c", 3, 3)).isEmpty();
        assertThat(cache.get("a")).isOne();
        assertThat(cache.contains("b")).isTrue();
        assertThat(cache.put("d", 4, 4)).containsExactly(2, 3);
        assertThat(cache.put("a", 5, 6)).containsExactly(1);
        assertThat(cache.put("e", 6, 11)).containsExactly(4, 5, 6);
        assertThat(cache.isEmpty()).isTrue();
    }

    @Test
    void removedValuesGiveTheirWeightBack() {
        cache.put("a", 1, 5);
        cache.put("b", 2, 5);
        assertThat(cache.removeIf("a"::equals)).containsExactly(1);
        assertThat(cache.put("c", 3, 5)).isEmpty();
    }

    @Test
    void valueIsIdleAfterAWholePeriodWithoutUse() {
        cache.put("a", 1, 1);
        cache.put("b", 2, 1);
        assertThat(cache.removeIdle()).isEmpty();
        cache.get("b");
        assertThat(cache.removeIdle()).containsExactly(1);
        assertThat(cache.removeIdle()).containsExactly(2);
    }
}
