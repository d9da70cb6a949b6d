"""pydantic validation for the msgspec structs that requests carry: artist records and jobs.

The structs are the library's storage types. Deriving the models from them declares each field and
limit once, and gives a request the same OpenAPI schema name as the matching response.
"""

from __future__ import annotations

import operator
from functools import cache, partial, reduce
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from msgspec import UNSET, Struct, UnsetType, structs
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainValidator,
    TypeAdapter,
    create_model,
)

_CONSTRAINT_NAMES = ("gt", "ge", "lt", "le", "min_length", "max_length", "pattern")

#: `Annotated` metadata for a struct or a tagged union of structs. The validated value is a struct.
ValidatedStruct = GetPydanticSchema(lambda hint, handler: handler(_translate_type(hint)))


def _translate_type(hint: Any) -> Any:
    """Return the pydantic equivalent of a msgspec type annotation."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        constraints: Any = {name: getattr(arguments[1], name) for name in _CONSTRAINT_NAMES}
        constraints = {name: value for name, value in constraints.items() if value is not None}
        return Annotated[_translate_type(arguments[0]), Field(**constraints)]
    if origin in (list, dict):
        return origin[tuple(map(_translate_type, arguments))]
    if origin in (Union, UnionType):
        members = [member for member in arguments if member is not UnsetType]
        if all(map(_is_struct, members)):
            return _translate_tagged_union(members)
        return reduce(operator.or_, map(_translate_type, members))
    if _is_struct(hint):
        return Annotated[_derive_model(hint), AfterValidator(partial(_build_struct, hint))]
    return hint


def _translate_tagged_union(members: list[type[Struct]]) -> Any:
    """Select the member by its tag. pydantic's own discriminator would add the tag to errors."""
    adapters = {
        member.__struct_config__.tag: TypeAdapter[Any](_translate_type(member))
        for member in members
    }
    tag_field = str(members[0].__struct_config__.tag_field)
    tag_definition: Any = {tag_field: Literal[tuple(adapters)]}
    tag_model = create_model("JSON object", **tag_definition)

    def validate_member(value: Any) -> Any:
        return adapters[getattr(tag_model.model_validate(value), tag_field)].validate_python(value)

    union = reduce(operator.or_, map(_derive_model, members))
    schema_type = Annotated[union, Field(discriminator=tag_field)]  # type: ignore[valid-type]
    return Annotated[Any, PlainValidator(validate_member, json_schema_input_type=schema_type)]


@cache
def _derive_model(struct_type: type[Struct]) -> type[BaseModel]:
    """Return a model with the name, fields, defaults and limits of `struct_type`."""
    config, definitions = struct_type.__struct_config__, dict[str, Any]()
    if config.tag_field:
        definitions[config.tag_field] = Literal[config.tag]
    for field in structs.fields(struct_type):
        default = ... if field.required else field.default
        if default is UNSET or callable(field.default_factory):
            default = Field(default_factory=lambda: UNSET)  # the struct supplies the default
        definitions[field.name] = (_translate_type(field.type), default)
    return create_model(
        struct_type.__name__,
        __doc__=struct_type.__doc__,
        __config__=ConfigDict(extra="forbid" if config.forbid_unknown_fields else "ignore"),
        **definitions,
    )


def _build_struct(struct_type: type[Struct], model: BaseModel) -> Struct:
    names = model.model_fields_set.intersection(struct_type.__struct_fields__)
    return struct_type(**{name: getattr(model, name) for name in names})


def _is_struct(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Struct)
