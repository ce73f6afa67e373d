"""The filters that a model can name. Each is built from a frame, and has `predict`, `update` and `mass`."""

FILTERS = {
    "forward": ("beliefcore.tracking.forward", "ForwardFilter"),
}
