package io.forelog.read;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TailVerdictTest {
    /** The verdict depends only on how each pair compares, so these are all its inputs. */
    @ParameterizedTest
    @CsvSource({
        // The run ends at byte 200 and before sequence 20.
        "199, 19, TORN_TAIL",
        "199, 20, TORN_TAIL",
        "199, 21, DAMAGE",
        "200, 19, TORN_TAIL",
        "200, 20, TORN_TAIL",
        "200, 21, DAMAGE",
        "201, 19, DAMAGE",
        "201, 20, DAMAGE",
        "201, 21, DAMAGE"
    })
    void onlyWhatNothingVouchesForMayBeCut(long vouchedBytes, long vouchedSequence, TailVerdict expected) {
        assertThat(TailVerdict.of(200, vouchedBytes, 20, vouchedSequence)).isEqualTo(expected);
    }
}
