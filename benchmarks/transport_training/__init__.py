"""Training of the network that calibrates `transport_posterior`."""
