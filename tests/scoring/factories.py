"""Random inputs for the tests of scoring on each back end."""

import numpy as np

from tagaura.scoring.types import TermFactor


def generate_factors(rng, candidate_terms):
    """Return up to five factors on `candidate_terms` that reward, penalise, or do both."""
    factors = []
    for _ in range(rng.choice([0, 0, 1, 2, 5]) if len(candidate_terms) else 0):
        terms = np.unique(rng.choice(candidate_terms, rng.choice([1, 4, 30]))).astype(np.int32)
        signs, offset = [([1], 0.02), ([-1], 1.1), ([-1, 1], 0.5)][rng.integers(3)]
        weights = rng.choice(signs, len(terms)) * rng.lognormal(0, 1, len(terms))
        factors.append(TermFactor(terms, weights, offset, rng.choice([0.01, 0.1, 0.9])))
    return tuple(factors)
