"""Synthetic logs with the flaws of real surveys, for `locate`."""
