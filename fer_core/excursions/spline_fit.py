"""Sub-pixel refinement of a displacement field, as a free-form deformation of B-splines.

DIS fits small blocks independently, so it follows noise along an edge and flattens a peak of the
field. Here Gauss-Newton steps minimize one sum over the whole field: the squared difference of the
images, divided by its local variance, plus a penalty on the field's derivatives. The penalty is
reweighted in each step, so that it is strong where the face is still and weak where it deforms.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from fer_core.common.types import Array

_KNOT_SPACING_PX = 10
_SCHEDULE = ((2, 1.5), (2, 1.5), (2, 0.7), (1, 0.8))  # each step's sampling stride and blur, in px
# Derivative order in y and in x, and weight: the bending energy, and a weak membrane energy.
_PENALTY_TERMS = ((2, 0, 1.0), (0, 2, 1.0), (1, 1, 2.0), (1, 0, 0.09), (0, 1, 0.09))
_PENALTY_WEIGHT, _PENALTY_EXPONENT = 0.5, 0.75
_MIN_ENERGY, _ENERGY_SIGMA_KNOTS = 0.055**2, 1.2
_DAMPING = 0.02
_MIN_RESIDUAL_VARIANCE, _MIN_CONTRAST_VARIANCE = 4.0, 10.0
_RESIDUAL_SIGMA_PX, _CONTRAST_SIGMA_PX, _ILLUMINATION_SIGMA_PX = 6.0, 8.0, 10.0


def compute_local_mean(image: Array, sigma_px: float) -> Array:
    """Apply a wide Gaussian blur, at reduced resolution for speed.

    Parameters
    ----------
    image : ndarray of shape (height, width), dtype float32
        The values.
    sigma_px : float
        The standard deviation, at least 2.

    Returns
    -------
    ndarray of shape (height, width), dtype float32
    """
    factor = 4 if sigma_px >= 6 else 2
    small = cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma_px / factor), image.shape[::-1])


def _count_knots(length_px: int) -> int:
    return -(-length_px // _KNOT_SPACING_PX) + 2


@cache
def _list_knot_pairs(knot_count: int) -> tuple[Array, ...]:
    """Return the indices of the pairs of knots whose splines overlap."""
    return np.nonzero(np.abs(np.subtract.outer(range(knot_count), range(knot_count))) <= 2)


class _Basis(NamedTuple):
    """A linear map from one axis's knots to samples, and its columns' pairwise products."""

    matrix: Array
    products: Array


def _create_basis(matrix: Array) -> _Basis:
    first, second = _list_knot_pairs(matrix.shape[1])
    matrix = matrix.astype(np.float32)
    return _Basis(matrix, matrix[:, first] * matrix[:, second])


@cache
def _get_spline_basis(length_px: int, stride_px: int) -> _Basis:
    """Return the quadratic B-splines at the centers of samples `stride_px` apart."""
    centers = np.arange(stride_px / 2, length_px, stride_px) / _KNOT_SPACING_PX
    distances = np.abs(centers[:, None] + 0.5 - np.arange(_count_knots(length_px)))
    outer = (1.5 - distances).clip(0) ** 2 / 2
    return _create_basis(np.where(distances < 0.5, 0.75 - distances**2, outer))


@cache
def _get_difference_basis(knot_count: int, order: int) -> _Basis:
    """Return the finite differences of the knots, padded with zero rows to a square."""
    differences = np.diff(np.eye(knot_count), order, axis=0)
    return _create_basis(np.pad(differences, ((order // 2, order - order // 2), (0, 0))))


@cache
def _get_projection(length_px: int) -> Array:
    """Return the least-squares map from one axis's pixels to its knots."""
    return np.linalg.pinv(_get_spline_basis(length_px, 1).matrix)


@cache
def _get_block_layout(row_count: int, column_count: int) -> tuple[Array, Array, tuple[int, ...]]:
    """Return the flat indices that copy the xx, xy and yy products into matrix blocks.

    With two rows of knots to a block, the Hessian is block-tridiagonal. The returned shape is
    (block_count, 2, size, size): each diagonal block, and the block to its right.
    """
    (y0, y1), (x0, x1) = _list_knot_pairs(row_count), _list_knot_pairs(column_count)
    first, second = (2 * np.add.outer(y * column_count, x) for y, x in ((y0, x0), (y1, x1)))
    size = 4 * column_count
    row_blocks, rows = np.divmod([first, first, first + 1, first + 1], size)
    column_blocks, columns = np.divmod([second, second + 1, second, second + 1], size)
    sources = np.arange(3 * first.size).reshape(3, *first.shape)[[0, 1, 1, 2]]
    targets = ((row_blocks + column_blocks) * size + rows) * size + columns
    is_upper = column_blocks >= row_blocks
    return sources[is_upper], targets[is_upper], ((row_count + 1) // 2, 2, size, size)


def _prepare_image(image: Array, stride_px: int, blur_px: float) -> Array:
    """Subsample, blur, and subtract the illumination."""
    image = cv2.resize(image, None, fx=1 / stride_px, fy=1 / stride_px)
    image -= compute_local_mean(image, _ILLUMINATION_SIGMA_PX / stride_px)
    return cv2.GaussianBlur(image, (0, 0), blur_px / stride_px)


def _match_appearance(source: Array, target: Array, stride_px: int) -> tuple[Array, Array]:
    """Blur the sharper image to match the other, and equalize their local contrast."""
    source_laplacian, target_laplacian = (cv2.Laplacian(image, -1) for image in (source, target))
    laplacian = (source_laplacian + target_laplacian) / 2
    diffusion = float(np.vdot(target - source, laplacian) / (np.vdot(laplacian, laplacian) + 1))
    source = source + max(diffusion, 0) * source_laplacian
    target = target + max(-diffusion, 0) * target_laplacian
    source_variance, target_variance = (
        compute_local_mean(image**2, _CONTRAST_SIGMA_PX / stride_px) + _MIN_CONTRAST_VARIANCE
        for image in (source, target)
    )
    return source, target * np.sqrt(source_variance / target_variance)


def _linearize_data(
    source: Array, target: Array, mask: Array, stride_px: int
) -> tuple[Array, Array]:
    """Return the image term's Hessian blocks (xx, xy, yy) and its gradient (x, y), by knot."""
    source, target = _match_appearance(source, target, stride_px)
    residuals, total = target - source, target + source
    dx, dy = (
        cv2.Sobel(total, -1, *order, ksize=1, scale=1 / (4 * stride_px))
        for order in ((1, 0), (0, 1))
    )
    variances = compute_local_mean(residuals**2, _RESIDUAL_SIGMA_PX / stride_px)
    weights = (
        stride_px**2 * cv2.resize(mask, source.shape[::-1]) / (variances + _MIN_RESIDUAL_VARIANCE)
    )
    weighted_dx, weighted_dy = weights * dx, weights * dy
    rows, columns = (_get_spline_basis(length * stride_px, stride_px) for length in source.shape)
    products = np.stack([weighted_dx * dx, weighted_dx * dy, weighted_dy * dy])
    slopes = np.stack([weighted_dx * residuals, weighted_dy * residuals])
    return rows.products.T @ products @ columns.products, rows.matrix.T @ slopes @ columns.matrix


def _add_penalty(hessian: Array, gradient: Array, knots: Array) -> None:
    """Add the reweighted penalty to `hessian` and `gradient`, in place."""
    terms = []
    for y_order, x_order, weight in _PENALTY_TERMS:
        rows, columns = map(_get_difference_basis, knots.shape[1:], (y_order, x_order), strict=True)
        terms.append((rows, columns, weight, rows.matrix @ knots @ columns.matrix.T))
    energy = np.mean([weight * (values**2).sum(axis=0) for *_, weight, values in terms], axis=0)
    energy = cv2.GaussianBlur(energy, (0, 0), _ENERGY_SIGMA_KNOTS)
    stiffness = _PENALTY_WEIGHT / (energy + _MIN_ENERGY) ** _PENALTY_EXPONENT
    for rows, columns, weight, values in terms:
        hessian[::2] += rows.products.T @ (weight * stiffness) @ columns.products
        gradient += rows.matrix.T @ (weight * stiffness * values) @ columns.matrix


def _solve_step(hessian: Array, gradient: Array) -> Array:
    """Return the damped Gauss-Newton step, of shape (2, row_count, column_count)."""
    sources, targets, shape = _get_block_layout(*gradient.shape[1:])
    blocks, steps = np.zeros(shape), np.zeros((shape[0], shape[2]))
    blocks.ravel()[targets] = hessian.ravel()[sources]
    steps.ravel()[: gradient.size] = -gradient.transpose(1, 2, 0).ravel()
    blocks[:, 0] += _DAMPING * np.eye(shape[2])
    # Block elimination. Importing SciPy's banded solver takes longer than a whole comparison.
    multipliers = []
    for index, (diagonal, upper) in enumerate(blocks):
        solution = np.linalg.solve(diagonal, np.column_stack([upper, steps[index]]))
        steps[index] = solution[:, -1]
        if index + 1 < len(blocks):
            multipliers.append(solution[:, :-1])
            blocks[index + 1, 0] -= upper.T @ multipliers[-1]
            steps[index + 1] -= upper.T @ steps[index]
    for index in reversed(range(len(multipliers))):
        steps[index] -= multipliers[index] @ steps[index + 1]
    step = steps.ravel()[: gradient.size].reshape(*gradient.shape[1:], 2)
    return np.asarray(step.transpose(2, 0, 1), np.float32)


def refine_field(
    source: Array, warp_target: Callable[[Array], Array], field: Array, mask: Array
) -> Array:
    """Refine a displacement field that is within about 2 pixels of the solution.

    Parameters
    ----------
    source : ndarray of shape (height, width), dtype float32
        Logarithmic gray levels. Both sides are even.
    warp_target : callable
        Maps a field to the target image, sampled at the displaced pixels of `source`.
    field : ndarray of shape (height, width, 2), dtype float32
        The initial x and y displacements, in pixels.
    mask : ndarray of shape (height, width), dtype float32
        The weight of each pixel of `source`, from 0 to 1.

    Returns
    -------
    ndarray of shape (height, width, 2), dtype float32
        The refined displacements.
    """
    rows, columns = (_get_spline_basis(length, 1).matrix for length in source.shape)
    row_projection, column_projection = map(_get_projection, source.shape)

    def evaluate_splines(knots: Array) -> Array:
        return cv2.merge(list(rows @ knots @ columns.T))

    knots = row_projection @ np.array(cv2.split(field)) @ column_projection.T
    for stride_px, blur_px in _SCHEDULE:
        images = source, warp_target(evaluate_splines(knots))
        first, second = (_prepare_image(image, stride_px, blur_px) for image in images)
        hessian, gradient = _linearize_data(first, second, mask, stride_px)
        _add_penalty(hessian, gradient, knots)
        step = _solve_step(hessian, gradient)
        # The step is in the source's coordinates, so the field's Jacobian maps it to the target's.
        y_slopes, x_slopes = np.gradient(knots, _KNOT_SPACING_PX, axis=(1, 2))
        knots = knots + step + x_slopes * step[0] + y_slopes * step[1]
    return evaluate_splines(knots)
