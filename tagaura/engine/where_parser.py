"""Parsing of the `where` option with Whoosh's `QueryParser`, into a boolean expression.

Whoosh repairs or ignores bad syntax, which would silently change a filter. Its tokens are therefore
validated before it arranges them into a tree.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

from whoosh.qparser import QueryParser, plugins, syntax

from tagaura.errors import InvalidError, format_suggestions

DEFAULT_FIELD = "tags"
MAX_WHERE_TERMS = 100
MAX_WHERE_DEPTH = 20

#: Whoosh's own pattern has no bound on an endpoint's length, and so takes cubic time on `[to[to…`.
_RANGE_PATTERN = (
    r"(?P<open>[{\[])(?P<start>[^\]}]{0,20}?)[Tt][Oo](?P<end>[^\]}]{0,20})(?P<close>[}\]])"
)
#: What an unquoted word must not match, and the cause that the error gives.
_WORD_ERRORS = (
    (re.compile(r"\"|^'"), "this quotation mark is not closed"),
    (re.compile(r"[\[\]{}]"), "a range must have the form [1990 TO 1999]"),
    (re.compile(r"[*?~^]"), "wildcards, fuzzy terms and boosts are not supported"),
    (re.compile(r"^[-+!]|^[&|]+$"), "use AND, OR and NOT, or quote a tag that has this symbol"),
    (
        re.compile(r"^(?:and|or|not|andnot)$", re.IGNORECASE),
        "an operator must be in upper case, with spaces and operands; quote a tag with spaces",
    ),
)


class Term(NamedTuple):
    field: str
    text: str
    is_phrase: bool  # in double quotes
    position: int  # a character offset into the query


class Range(NamedTuple):
    """An endpoint is None if the range is open on that side."""

    field: str
    start: str | None
    end: str | None
    excludes_start: bool
    excludes_end: bool
    position: int


class Not(NamedTuple):
    operand: Expression


class And(NamedTuple):
    operands: list[Expression]


class Or(NamedTuple):
    operands: list[Expression]


Expression = Term | Range | Not | And | Or


def parse_where(text: str, fields: Collection[str]) -> Expression:
    """Parse `text`, which may name `fields`. An error has the character `position` of its cause."""
    parser = _create_parser()
    tagged = parser.tag(text)
    tokens = [token for token in tagged if not token.is_ws()]
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if cause := _find_token_error(text, token, following, fields):
            raise build_where_error(cause, token.startchar)
    _check_structure(tokens, len(text))
    return _convert_node(parser.filterize(tagged))


def build_where_error(cause: str, position: int) -> InvalidError:
    """Return the 400 error for `cause`. The message counts characters from 1, `position` from 0."""
    detail = f"Bad `where` at character {position + 1}: {cause}"
    return InvalidError(detail + "." * (detail[-1] != "?"), field="where", position=position)


@cache
def _create_parser() -> Any:
    return QueryParser(
        DEFAULT_FIELD,
        None,
        [
            plugins.SingleQuotePlugin(),
            plugins.FieldsPlugin(),
            plugins.PhrasePlugin(),
            plugins.RangePlugin(re.compile(_RANGE_PATTERN)),
            plugins.GtLtPlugin(),
            plugins.GroupPlugin(),
            plugins.OperatorsPlugin(),
        ],
    )


def _find_token_error(text: str, token: Any, following: Any, fields: Collection[str]) -> str | None:
    """Return what is wrong with `token`, given the `following` one, or None if it is valid."""
    is_adjacent = following is not None and following.startchar == token.endchar
    if isinstance(token, syntax.FieldnameNode):
        if token.fieldname not in fields:
            hint = format_suggestions(difflib.get_close_matches(token.fieldname.lower(), fields))
            known_fields = ", ".join(fields)
            return f"there is no field {token.fieldname!r}; the fields are {known_fields}" + (
                hint and f".{hint}"
            )
        if not is_adjacent or isinstance(following, syntax.FieldnameNode):
            return f"`{token.original}` must be followed by a value, without a space"
    elif isinstance(token, plugins.GtLtPlugin.GtLtNode):
        has_field = text[: token.startchar].endswith(":")
        if not (has_field and is_adjacent and isinstance(following, syntax.TextNode)):
            return "a comparison must have the form begin:>=1990"
    elif isinstance(token, syntax.TextNode) and not token.text.strip():
        return "the quotation marks are empty"
    elif isinstance(token, plugins.PhrasePlugin.PhraseNode) and token.slop != 1:
        return "proximity searches are not supported"
    elif isinstance(token, syntax.WordNode) and len(token.text) == token.endchar - token.startchar:
        return next((cause for pattern, cause in _WORD_ERRORS if pattern.search(token.text)), None)
    return None


def _check_structure(tokens: Sequence[Any], text_length: int) -> None:
    """Raise an error for an unbalanced bracket, a missing operand, or too many terms or levels."""
    open_positions: list[int] = []
    term_count, needs_operand, follows_not = 0, True, False
    for token in tokens:
        is_closing = isinstance(token, plugins.GroupPlugin.CloseBracket)
        is_not = isinstance(token, syntax.PrefixOperator)
        if is_closing and not open_positions:
            raise build_where_error("this bracket was not opened", token.startchar)
        if (needs_operand and (is_closing or isinstance(token, syntax.InfixOperator))) or (
            is_not and follows_not
        ):
            raise build_where_error("a term is expected here", token.startchar)
        if is_closing:
            open_positions.pop()
        elif isinstance(token, plugins.GroupPlugin.OpenBracket):
            open_positions.append(token.startchar)
        is_term = isinstance(token, syntax.TextNode | syntax.RangeNode)
        term_count += is_term
        needs_operand, follows_not = not (is_term or is_closing), is_not
        if term_count > MAX_WHERE_TERMS or len(open_positions) > MAX_WHERE_DEPTH:
            cause = f"the limits are {MAX_WHERE_TERMS} terms and {MAX_WHERE_DEPTH} nested brackets"
            raise build_where_error(cause, token.startchar)
    if open_positions:
        raise build_where_error("this bracket is not closed", open_positions[-1])
    if needs_operand:
        raise build_where_error("a term is expected here", text_length)


def _convert_node(node: Any) -> Expression:
    """Convert a node of Whoosh's syntax tree."""
    if isinstance(node, syntax.TextNode):
        is_phrase = isinstance(node, plugins.PhrasePlugin.PhraseNode)
        return Term(node.fieldname or DEFAULT_FIELD, node.text, is_phrase, node.startchar)
    if isinstance(node, syntax.RangeNode):
        start, end = (
            None if (endpoint := (value or "").strip()) in ("", "*") else endpoint
            for value in (node.start, node.end)
        )
        field = node.fieldname or DEFAULT_FIELD
        return Range(field, start, end, node.startexcl, node.endexcl, node.startchar)
    operands = list(map(_convert_node, node))
    if isinstance(node, syntax.NotGroup):
        return Not(operands[0])
    if isinstance(node, syntax.AndNotGroup):
        return And([operands[0], Not(operands[1])])
    if len(operands) == 1 or isinstance(node, syntax.AndMaybeGroup):
        return operands[0]
    return Or(operands) if isinstance(node, syntax.OrGroup) else And(operands)
