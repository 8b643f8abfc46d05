"""The Muon optimizer for convolution kernels. PyTorch's own accepts only matrices."""

from collections.abc import Iterable

import torch
from torch import Tensor


def _orthogonalize_update(update: Tensor) -> Tensor:
    """Move all singular values near 1 with Newton-Schulz steps, and scale to an RMS of 1."""
    x = update.flatten(1) / (update.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return torch.reshape(x * max(x.shape) ** 0.5, update.shape)


class Muon:
    """Nesterov momentum with orthogonalised updates.

    Parameters
    ----------
    kernels : iterable of (Tensor, float)
        Each kernel, and the RMS of its update at a rate of 1.
    momentum : float
    weight_decay : float
        The fraction of a kernel that a step removes at a rate of 1.
    """

    def __init__(
        self, kernels: Iterable[tuple[Tensor, float]], momentum: float, weight_decay: float = 0
    ) -> None:
        self._states = [(kernel, scale, torch.zeros_like(kernel)) for kernel, scale in kernels]
        self._momentum, self._weight_decay = momentum, weight_decay

    @torch.no_grad()
    def update_kernels(self, rate: float) -> None:
        """Take one step from the kernels' gradients.

        Parameters
        ----------
        rate : float
            The learning rate.
        """
        for kernel, scale, mean_gradient in self._states:
            assert kernel.grad is not None
            mean_gradient.lerp_(kernel.grad, 1 - self._momentum)
            update = _orthogonalize_update(kernel.grad.lerp(mean_gradient, self._momentum))
            kernel -= rate * (scale * update + self._weight_decay * kernel)
