"""From time-stamped samples to integer features. Nothing here allocates per sample."""
