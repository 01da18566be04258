package io.forelog.owner;

import static org.assertj.core.api.Assertions.assertThatCode;

import org.junit.jupiter.api.Test;

class PreloadingTest {
    @Test
    void everyClassOnTheListExists() {
        assertThatCode(Preloading::load).doesNotThrowAnyException();
    }
}
