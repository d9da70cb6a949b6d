"""ALS training through `implicit`, which is slow to import and so is loaded only to train."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from tagaura.core.arrays import Array


def train_als(
    confidences: Any, *, factors: int, regularisation: float, iterations: int
) -> tuple[Array, Array]:
    """Factorise the sparse matrix `confidences`; return the row and column factors, seeded."""
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    matrix = sparse.csr_matrix(confidences, dtype=np.float32)
    matrix.indptr, matrix.indices = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(
            factors, regularisation, iterations=iterations, random_state=0
        )
        model.fit(matrix, show_progress=False)
    return model.user_factors, model.item_factors
