"""Test images, all derived from the sample photo."""

import io
import zipfile
from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

from fer_core.media.photos import load_sample_photo

ASTRONAUT = load_sample_photo().rgb
PORTRAIT = np.ascontiguousarray(ASTRONAUT[10:250, 105:345])


def encode_as(image, image_format="JPEG", **options):
    buffer = io.BytesIO()
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


def displace_pixels(image, displacements):
    """Apply Gaussian local shifts, each given as (x, y, sigma, dx, dy) in pixels."""
    y, x = np.indices(image.shape[:2], dtype=np.float32)
    from_x, from_y = x.copy(), y.copy()
    for cx, cy, sigma, dx, dy in displacements:
        weight = np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / (2 * sigma**2))
        from_x -= dx * weight
        from_y -= dy * weight
    return cv2.remap(image, from_x, from_y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


BROWS_UP = displace_pixels(
    ASTRONAUT, [(x, y, 8, 0, -3.5) for x, y in ((196, 84), (210, 84), (242, 86), (256, 88))]
)
FROWN = displace_pixels(
    ASTRONAUT, [(203, 149, 9, 5, 11), (243, 151, 9, -5, 11), (223, 152, 9, 0, -3)]
)


def create_webcam_frame(image, shift=0):
    matrix = np.float32([[1.7, 0, -62 + shift], [0, 1.7, 20]])
    return cv2.warpAffine(image, matrix, (640, 480), borderMode=cv2.BORDER_REPLICATE)


def perturb_image(image, seed):
    rng = np.random.default_rng(seed)
    matrix = cv2.getRotationMatrix2D((225, 125), rng.uniform(-10, 10), rng.uniform(0.9, 1.2))
    matrix[:, 2] += (-75, 15)
    moved = cv2.warpAffine(image, matrix, (300, 300), borderMode=cv2.BORDER_REPLICATE)
    return (moved * rng.uniform(0.7, 1)).astype(np.uint8)


def create_class_files(count=6):
    """Return JPEG files by path, for two classes that differ in geometry."""
    return {
        f"{label}/{index}.jpg": encode_as(perturb_image(image, index))
        for label, image in (("Happy", ASTRONAUT), ("glum", FROWN))
        for index in range(count)
    }


def create_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def write_video(path, frames, times_ms=None, codec="libx264", rotation=0, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=10)
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        if times_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts = times_ms[index] if times_ms else index
            frame.time_base = Fraction(1, 1000 if times_ms else 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
