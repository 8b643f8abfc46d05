"""Decoding of photos and videos into upright RGB frames."""
