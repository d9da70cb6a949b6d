"""Neighbours for every artist on all cores, beside implicit and similaripy on the same vectors."""

import numpy as np
import similaripy
from implicit.nearest_neighbours import all_pairs_knn
from scipy import sparse

from benchmarks import catalogues
from benchmarks.timing import time_call
from tagaura.core.parallel import count_usable_cores
from tagaura.engine.neighbours import iter_all_neighbours
from tagaura.engine.query_builder import get_field_weights
from tagaura.schemas.requests import RankingOptions

K = 15


def measure_all_neighbours(name):
    snapshot = catalogues.open_catalogue(name).get_snapshot()
    _, _, terms, weights = snapshot.index.postings.forward
    offsets = snapshot.index.arrays["forward.offsets"]
    for model in ("paper", "default"):
        options, cores = RankingOptions(model=model, limit=K), count_usable_cores()
        scaled = weights * np.sqrt(
            get_field_weights(snapshot, options)[snapshot.get_field_indices(terms)]
        )
        matrix = sparse.csr_matrix((scaled, terms, offsets), copy=True)
        matrix.eliminate_zeros()
        by_term, single = matrix.T.tocsr(), matrix.astype(np.float32)
        next(iter_all_neighbours(snapshot, options))
        seconds_by_library = {
            "Tagaura, s": time_call(lambda o=options: list(iter_all_neighbours(snapshot, o))),
            "implicit, s": time_call(
                lambda m=by_term, n=cores: all_pairs_knn(
                    m, K + 1, num_threads=n, show_progress=False
                )
            ),
            "similaripy, s": time_call(
                lambda m=single, n=cores: similaripy.dot_product(
                    m, k=K + 1, num_threads=n, verbose=False
                )
            ),
        }
        tagaura_seconds, *peers = seconds_by_library.values()
        title = catalogues.format_title(name)
        yield {
            "Catalogue": title,
            "Model": model,
            **seconds_by_library,
            "Times faster": min(peers) / tagaura_seconds,
        }
