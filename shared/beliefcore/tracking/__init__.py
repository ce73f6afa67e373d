"""Filters that follow belief over time, with `predict(dt_ms)`, `update(mass)` and `.mass`."""
