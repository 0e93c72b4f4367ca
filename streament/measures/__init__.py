"""Every formula, as a pure function of arrays of counts. No result depends on the order of the counts."""

from .chance import expected_js, expected_mutual_information
from .divergence import cross_entropy, js_divergence, kl_divergence, psi, share_changes
from .estimators import METHODS, Estimate, check_method, corrected_entropy, estimate
from .renyi import renyi_entropy
from .units import in_base, snap

__all__ = [
    "METHODS",
    "Estimate",
    "check_method",
    "corrected_entropy",
    "cross_entropy",
    "estimate",
    "expected_js",
    "expected_mutual_information",
    "in_base",
    "js_divergence",
    "kl_divergence",
    "psi",
    "renyi_entropy",
    "share_changes",
    "snap",
]
