"""The terms of the signal in a log: sources, and the causes that can be mistaken for them."""
