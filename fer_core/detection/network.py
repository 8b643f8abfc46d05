"""Thread-safe LiteRT inference."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

from ai_edge_litert.interpreter import Interpreter

from fer_core.common.types import Array

type _Runner = tuple[Interpreter, int, list[int]]
_networks: WeakValueDictionary[int, Network] = WeakValueDictionary()


class Network:
    """A model with one input, run on the calling thread.

    An interpreter is not thread-safe, so each call takes one from a pool. The pool grows with the
    number of concurrent calls, not with the number of threads, which bounds its memory.

    Parameters
    ----------
    load_model : callable
        Returns the content of a ``.tflite`` file. Called when an interpreter is first needed.
    """

    def __init__(self, load_model: Callable[[], bytes]) -> None:
        self.load_model = load_model
        self._pool: deque[tuple[_Runner, float]] = deque()  # by time of last use, oldest first
        _networks[id(self)] = self

    def __call__(self, image: Array) -> list[Array]:
        """Run one forward pass.

        Parameters
        ----------
        image : ndarray of shape (height, width, channel_count)
            The input, in the model's dtype. Every call must pass the same shape.

        Returns
        -------
        list of ndarray
            The model's outputs, flattened.
        """
        try:
            runner, _ = self._pool.pop()
        except IndexError:
            runner = self._create_interpreter(image.shape)
        interpreter, input_index, output_indices = runner
        interpreter.set_tensor(input_index, image[None])
        interpreter.invoke()
        outputs = [interpreter.get_tensor(index).ravel() for index in output_indices]
        self._pool.append((runner, time.monotonic()))
        return outputs

    def _create_interpreter(self, shape: tuple[int, ...]) -> _Runner:
        interpreter = Interpreter(model_content=self.load_model(), num_threads=1)
        input_index = interpreter.get_input_details()[0]["index"]
        interpreter.resize_tensor_input(input_index, (1, *shape))
        interpreter.allocate_tensors()
        output_indices = [output["index"] for output in interpreter.get_output_details()]
        return interpreter, input_index, output_indices


def release_idle_interpreters(timeout_s: float) -> None:
    """Free the unused interpreters of all networks. Each holds up to 11 MB.

    Parameters
    ----------
    timeout_s : float
        Interpreters that have run within this many seconds are kept.
    """
    oldest_kept_s = time.monotonic() - timeout_s
    for reference in _networks.valuerefs():
        with suppress(IndexError):  # the pool is empty
            while (network := reference()) and network._pool[0][1] <= oldest_kept_s:
                network._pool.popleft()
