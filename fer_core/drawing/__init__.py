"""Overlays and Plotly figures."""
