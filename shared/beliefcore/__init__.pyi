"""The public names, for type checkers. They are apart so that a board never loads this list."""

from beliefcore.evidence.averaging import average, murphy
from beliefcore.evidence.capping import cap
from beliefcore.evidence.cautious import bold, cautious
from beliefcore.evidence.choice import decide, plausibility_transform, undominated
from beliefcore.evidence.convert import from_label, from_labels, from_likelihoods, from_probabilities
from beliefcore.evidence.corrections import condition, contextual_discount
from beliefcore.evidence.dempster import conflict, dempster, dempster_with_conflict
from beliefcore.evidence.distance import jousselme
from beliefcore.evidence.frame import Frame
from beliefcore.evidence.ma import ma
from beliefcore.evidence.mass import EvidenceError, Mass, TotalConflict
from beliefcore.evidence.measures import conflict_shares, deng_entropy, nonspecificity
from beliefcore.evidence.notation import as_dict, set_names
from beliefcore.evidence.pcr import pcr5, pcr5_pairwise, pcr6
from beliefcore.evidence.rules import rule, rule_weights
from beliefcore.evidence.transforms import (
    belief_table,
    commonality,
    commonality_table,
    from_belief_table,
    from_commonality_table,
    from_plausibility_table,
    plausibility_table,
)
from beliefcore.evidence.unions import disjunctive, dubois_prade
from beliefcore.evidence.yager import conjunctive, yager, yager_pairwise
from beliefcore.evidence.yuan import deng, yuan, zhang
from beliefcore.sources.nearest import NearestMeans
from beliefcore.sources.ranges import RangeClassifier
from beliefcore.tracking.anchoring import AnchoringFilter
from beliefcore.tracking.forward import ForwardFilter
from beliefcore.tracking.kalman import KalmanFilter

__all__ = [
    "AnchoringFilter",
    "EvidenceError",
    "ForwardFilter",
    "Frame",
    "KalmanFilter",
    "Mass",
    "NearestMeans",
    "RangeClassifier",
    "TotalConflict",
    "as_dict",
    "average",
    "belief_table",
    "bold",
    "cap",
    "cautious",
    "commonality",
    "commonality_table",
    "condition",
    "conflict",
    "conflict_shares",
    "conjunctive",
    "contextual_discount",
    "decide",
    "dempster",
    "dempster_with_conflict",
    "deng",
    "deng_entropy",
    "disjunctive",
    "dubois_prade",
    "from_belief_table",
    "from_commonality_table",
    "from_label",
    "from_labels",
    "from_likelihoods",
    "from_plausibility_table",
    "from_probabilities",
    "jousselme",
    "ma",
    "murphy",
    "nonspecificity",
    "pcr5",
    "pcr5_pairwise",
    "pcr6",
    "plausibility_table",
    "plausibility_transform",
    "rule",
    "rule_weights",
    "set_names",
    "undominated",
    "yager",
    "yager_pairwise",
    "yuan",
    "zhang",
]
