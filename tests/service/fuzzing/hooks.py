"""A Schemathesis hook that chooses each request's caller, and mixes in existing values."""

import json
import os
import random

import schemathesis

from tests.service.fuzzing.request_generator import RequestGenerator

_UNCHANGED_SHARE = 0.25
_rng = random.Random(os.environ.get("FUZZ_SEED", "1"))


def _merge_values(existing_values, generated_values, rng):
    """Return `existing_values` with up to two of `generated_values`, if both are objects."""
    if not (isinstance(existing_values, dict) and isinstance(generated_values, dict)):
        return rng.choice([existing_values, generated_values])
    names = rng.sample([*generated_values], min(rng.randint(0, 2), len(generated_values)))
    return existing_values | {name: generated_values[name] for name in names}


@schemathesis.hook
def before_call(context, case, kwargs):
    rng, operation = _rng, case.operation
    run_values = json.loads(os.environ["FUZZ_RUN_VALUES"])
    generator = RequestGenerator(operation.schema.raw_schema, run_values)
    request = generator.generate_request(operation.method, operation.path, rng)
    case.headers.pop("Authorization", None)
    case.headers.update(request.headers)
    if rng.random() >= _UNCHANGED_SHARE:
        case.query = _merge_values(request.query, case.query, rng)
        if request.body is not None:
            case.body = _merge_values(request.body, case.body, rng)
