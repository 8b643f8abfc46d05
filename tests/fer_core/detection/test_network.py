import numpy as np

from fer_core.detection.network import Network, release_idle_interpreters
from fer_core.features.embedding import COMPACT_NETWORK_FILE


def test_only_idle_interpreter_is_released_and_result_is_unchanged():
    loaded_models = []

    def load_model():
        loaded_models.append(COMPACT_NETWORK_FILE.read_bytes())
        return loaded_models[-1]

    network, image = Network(load_model), np.ones((80, 80, 1), np.float32)
    expected = network(image)
    for timeout_s, expected_load_count in ((3600, 1), (0, 2)):
        release_idle_interpreters(timeout_s)
        np.testing.assert_array_equal(network(image), expected)
        assert len(loaded_models) == expected_load_count
