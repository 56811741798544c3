"""Simulated searches with sensor faults and wrong models."""
