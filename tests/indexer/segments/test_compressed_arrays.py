import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tagaura.errors import DamagedError
from tagaura.index.array_file import write_array_file
from tagaura.indexer.segments.compressed_arrays import CompressedArrayFile, compress_array

DTYPES = st.sampled_from([np.uint8, np.int32, np.int64, np.uint64, np.float32])


@given(arrays(DTYPES, st.integers(0, 20)), st.booleans())
def test_compress_array_round_trip_keeps_dtype_and_bytes(tmp_path_factory, values, delta):
    path = tmp_path_factory.mktemp("arrays") / "values.pack"
    delta = delta and values.dtype.kind != "f" and bool((values >= 0).all())
    write_array_file(path, [compress_array("values", values, delta=delta), ("plain", values)])
    restored = dict(CompressedArrayFile(path))
    assert list(restored) == ["values", "plain"]
    for array in restored.values():
        assert (array.dtype, array.tobytes()) == (values.dtype, values.tobytes())


def test_read_compressed_array_with_changed_byte_raises_damaged(tmp_path):
    name, data = compress_array("values", np.arange(200, dtype=np.int32))
    changed = data.copy()
    changed[len(data) // 2] ^= 1
    write_array_file(tmp_path / "values.pack", [(name, changed)])
    with pytest.raises(DamagedError):
        CompressedArrayFile(tmp_path / "values.pack")["values"]
