"""Every formula, as a pure function of arrays of counts. No result depends on the order of the counts."""

from .chance import adjusted_js, beyond_chance, expected_js, expected_mutual_information
from .divergence import cross_entropy, js_divergence, kl_divergence, psi, share_changes
from .estimators import METHODS, Estimate, check_method, corrected_entropy, estimate
from .renyi import renyi_entropy
from .units import check_base, in_base, normalized_entropy, snap

__all__ = [
    "METHODS",
    "Estimate",
    "adjusted_js",
    "beyond_chance",
    "check_base",
    "check_method",
    "corrected_entropy",
    "cross_entropy",
    "estimate",
    "expected_js",
    "expected_mutual_information",
    "in_base",
    "js_divergence",
    "kl_divergence",
    "normalized_entropy",
    "psi",
    "renyi_entropy",
    "share_changes",
    "snap",
]
