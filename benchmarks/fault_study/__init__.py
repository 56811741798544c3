"""What `search_faults` and `locate_flaws` share: the run cache, the scoring and the table."""
