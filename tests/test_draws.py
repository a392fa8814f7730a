import numpy as np
import pyarrow as pa
from scipy import stats

from typolearn import draws


def test_keys_are_splitmix64s():
    """Its first output for the seeds 0 and 1234567."""
    assert draws.key([0, 1234567]).tolist() == [0xE220A8397B1DCDAF, 6457827717110365317]


def test_a_draw_depends_only_on_its_coordinates():
    whole = draws.uniform(3, "mask", np.arange(100))
    assert draws.uniform(3, "mask", np.array([70, 5], dtype=np.int32)).tolist() == [*whole[[70, 5]]]
    assert draws.key(1, 2) != draws.key(2, 1)


def test_draws_are_uniform_and_unrelated():
    places = np.arange(20_000)
    streams = [draws.uniform(*start, places) for start in [(0, "a"), (1, "a"), (0, "b")]]
    streams.append(draws.uniform(0, "a", places + 1))
    for stream in streams:
        assert stream.min() >= 0 and stream.max() < 1
        assert stats.kstest(stream, "uniform").pvalue > 0.001
    assert np.abs(np.corrcoef(streams) - np.eye(4)).max() < 0.03


def test_a_texts_key_ignores_its_neighbours():
    keys = draws.text_keys(pa.array(["cat", "dog", "cat"]))
    assert keys[0] == keys[2] != keys[1] == draws.text_keys(pa.array(["dog"]))[0]
