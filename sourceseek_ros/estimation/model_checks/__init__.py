"""Tests of whether a source model explains a counter's measurements, and its alternatives."""
