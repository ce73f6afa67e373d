"""The filters that a model can name. Each is built from a frame, and has `predict`, `update` and `mass`."""

# Name: module, class, options, and the most classes that a board can track with it.
FILTERS = {
    "forward": ("beliefcore.tracking.forward", "ForwardFilter", {}, 256),
    "kalman": ("beliefcore.tracking.kalman", "KalmanFilter", {}, 256),
    "kalman_spread": ("beliefcore.tracking.kalman", "KalmanFilter", {"transition": "spread"}, 8),
    "anchoring": ("beliefcore.tracking.anchoring", "AnchoringFilter", {}, 256),
}
