"""Pure functions from a face to numbers."""
