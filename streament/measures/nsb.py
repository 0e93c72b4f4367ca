"""The NSB estimator: the posterior mean of entropy under a prior that is nearly flat in entropy.

Nemenman, Shafee and Bialek (2002), Entropy and inference, revisited. The prior mixes symmetric Dirichlet
distributions of every concentration beta, here over the values that were seen.
"""

from types import ModuleType

import numpy as np

from ..errors import import_extra
from .groups import Floats, Groups

_LOG_BETA_RANGE = (-40.0, 80.0)
_NEGLIGIBLE_LOG_DENSITY = 32
_SEARCH_POINTS = 17
_LARGEST_STEP = 0.2
# From here on, asymptotic series are exact to rounding, while differences of special functions cancel.
_LARGE = 100.0


def load_special() -> ModuleType:
    return import_extra("scipy.special", "nsb")


def nsb(groups: Groups) -> float:
    """In nats, for two or more values."""
    log_beta = _posterior_grid(groups)
    log_density = _log_posterior(groups, log_beta)
    density = np.exp(log_density - log_density.max())
    return float((density * _mean_entropy(groups, np.exp(log_beta))).sum() / density.sum())


def _posterior_grid(groups: Groups) -> Floats:
    """Close in on the posterior, which many values make far too narrow for a fixed grid to find."""
    low, high = _LOG_BETA_RANGE
    while True:
        grid = np.linspace(low, high, _SEARCH_POINTS)
        log_density = _log_posterior(groups, grid)
        inside = np.flatnonzero(log_density >= log_density.max() - _NEGLIGIBLE_LOG_DENSITY)
        low, high = grid[max(inside[0] - 1, 0)], grid[min(inside[-1] + 1, grid.size - 1)]
        if inside[-1] - inside[0] >= grid.size // 2:
            return np.linspace(low, high, max(3 * _SEARCH_POINTS, int((high - low) / _LARGEST_STEP)))


def _log_posterior(groups: Groups, log_beta: Floats) -> Floats:
    """The density of log beta, up to a constant."""
    beta, size = np.exp(log_beta), groups.distinct
    evidence = (_log_rising(beta[:, None], groups.counts) * groups.repeats).sum(axis=1)
    evidence -= _log_rising(size * beta, np.array(groups.total))
    # The prior is the slope of the mean entropy that beta implies.
    trigamma = load_special().polygamma(1, [size * beta + 1, beta + 1])
    series = (1 - 1 / size) / 2 / beta**2 - (1 - size**-2) / 6 / beta**3 + (1 - size**-4) / 30 / beta**5
    prior = np.where(beta < _LARGE, size * trigamma[0] - trigamma[1], series)
    result: Floats = evidence + np.log(prior) + log_beta
    return result


def _log_rising(x: Floats, n: Floats) -> Floats:
    """The logarithm of x (x + 1) ... (x + n - 1) / x^n."""
    gammaln = load_special().gammaln
    end = x + n
    stirling = (end - 0.5) * np.log1p(n / x) - n + (1 / end - 1 / x) / 12 - (end**-3 - x**-3) / 360
    return np.where(x < _LARGE, gammaln(end) - gammaln(x) - n * np.log(x), stirling)


def _mean_entropy(groups: Groups, beta: Floats) -> Floats:
    """The posterior mean at each beta: Wolpert and Wolf (1995)."""
    digamma = load_special().digamma
    counts, total = groups.counts + beta[:, None], groups.total + groups.distinct * beta
    result: Floats = digamma(total + 1) - (groups.repeats * counts * digamma(counts + 1)).sum(axis=1) / total
    return result
