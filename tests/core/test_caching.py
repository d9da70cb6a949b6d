from concurrent.futures import ThreadPoolExecutor

from tagaura.core.caching import BatchCache


def test_get_many_computes_only_missing_keys_and_evicts_oldest():
    cache, batches = BatchCache(3), []

    def negate_keys(keys):
        batches.append(keys)
        return [-key for key in keys]

    for keys in ([1, 2, 1], [2, 1], [2, 3, 4], [1, 4], [5, 6, 7, 8], [4]):
        assert cache.get_many(keys, negate_keys) == [-key for key in keys]
    assert batches == [[1, 2], [3, 4], [1], [5, 6, 7, 8]]


def test_get_many_concurrent_eviction_returns_correct_values():
    cache = BatchCache(8)
    batches = [range(start % 20, start % 20 + 6) for start in range(2000)]
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda keys: cache.get_many(keys, lambda new: map(str, new)), batches)
        assert list(results) == [list(map(str, keys)) for keys in batches]
