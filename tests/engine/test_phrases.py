"""The phrase language, on the starter catalogue's artists plus stray tags and awkward names."""

import json

import msgspec
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from harness.factories import build_catalogue
from harness.search_traps import generate_trap_records
from tagaura.cli.main import cli
from tagaura.engine.phrases import keywords
from tagaura.errors import InvalidError, NotFoundError, TooLargeError
from tagaura.schemas.requests import SteerRequest, parse_request
from tagaura.service.app import create_app

FULL_PHRASE = "like Radiohead and Björk but more jazz, less Coldplay, not Muse, recent, from the UK"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return build_catalogue(tmp_path_factory.mktemp("phrases"), generate_trap_records())


@pytest.mark.parametrize(
    ("phrase", "expected_summary"),
    [
        (
            FULL_PHRASE,
            "like Radiohead, like Björk, more jazz, less like Coldplay, without Muse, "
            "started since 2000, from the UK (GB)",
        ),
        ("Radiohead, but less popular", "like Radiohead, in the hipster band"),
        (
            "like Radiohead but indie and recent",
            "like Radiohead, must be indie, started since 2000",
        ),
        ("Radiohead without rock", "like Radiohead, never rock"),
        ("more electronic and less rock", "more electronic, less rock"),
        ("Like Blur But More Electronic.", "like Blur, more electronic"),
        ("Blur but darker", "like Blur, more dark"),
        ("Blur but not pop or rock", "like Blur, never pop, never rock"),
        ("Blur but a bit less pop, rock", "like Blur, a little less pop, a little less rock"),
        ("Blur but not recent, folk", "like Blur, active by 1999, must be folk"),
        ("must jazz", "must be jazz"),
        ("obscure jazz before 1970", "in the hipster band, must be jazz, active by 1969"),
        ("jazz from Japan or Brazil", "more jazz, from Japan (JP), from Brazil (BR)"),
        ("pop from Scotland", "more pop, must be scottish"),
        ("pop from the 80s, not from America", "more pop, must be 80s, never american"),
        ("like Mozart but drum and bass", "like Wolfgang Amadeus Mozart, must be drum and bass"),
        ("Everything but the Girl", "like Everything but the Girl"),
        ("everything but the girl but jazz", "like Everything but the Girl, must be jazz"),
        ("Simon and Garfunkel and No Doubt", "like Simon & Garfunkel, like No Doubt"),
        ("Earth, Wind & Fire, not No Doubt", "like Earth, Wind & Fire, without No Doubt"),
        ("Muse feat. Prince but jazz", "like Muse, must be jazz"),
        ('like "More" but more jazz', "like More, more jazz"),
        ("madonna", "like Madonna"),
        ("not muse", "without Muse"),
        ("ambient", "more ambient"),
        ("Blur but not too heavy", "like Blur, less heavy"),
        ("like Ambient", "like Ambient"),
        ("electronic", "more electronic"),
        ("Electronic", "like Electronic"),
    ],
)
def test_phrase_has_expected_summary(client, phrase, expected_summary):
    interpretation = client.parse_phrase(phrase)
    assert (interpretation.summary, interpretation.unknown) == (expected_summary, [])


@pytest.mark.parametrize(
    ("phrase", "unknown_text", "expected_suggestion"),
    [
        ("like Radiohed but jazz", "Radiohed", "like Radiohead but jazz"),
        ("Blur but more jaz, not pop", "jaz", "Blur but more jazz, not pop"),
        ("like Depeche but jazz", "Depeche", "like Depeche Mode but jazz"),
        ("Blur but less quench", "quench", "Blur but less Quench"),
        ("Blur but obscu", "obscu", "Blur but obscure"),
        ("Blur but jazz folk", "jazz folk", "Blur but jazz and folk"),
        ("Blur but more", "more", None),
        ("Blur but folk or jazz", "or", None),
        ("Blur but obscure and famous", "famous", None),
        ("Blur from Qwzx", "Qwzx", None),
        ("but", "but", None),
    ],
)
def test_unknown_text_is_reported_and_fails_steering(
    client, phrase, unknown_text, expected_suggestion
):
    (unknown,) = client.parse_phrase(phrase).unknown
    assert unknown.text == unknown_text
    assert next((item.phrase for item in unknown.suggestions), None) == expected_suggestion
    with pytest.raises(NotFoundError) as caught:
        client.steer(phrase=phrase)
    assert caught.value.members["value"] == unknown_text


def test_phrase_gives_same_response_in_python_http_and_command_line(client):
    response = client.steer(phrase=FULL_PHRASE)
    explicit_response = client.steer(
        ["Radiohead", "Björk", {"artist": "Coldplay", "weight": -1}],
        ["jazz"],
        exclude=["Muse"],
        began_after=2000,
        country=["GB"],
    )
    assert response.results and response.results == explicit_response.results
    expected_body = json.loads(msgspec.json.encode(response))
    http_client = create_app(client.settings).test_client()
    assert http_client.post("/api/v1/steer", json={"phrase": FULL_PHRASE}).json == expected_body
    parsed = http_client.get("/api/v1/phrase", query_string={"phrase": FULL_PHRASE}).json
    assert parsed == expected_body["understood"]
    arguments = ["steer", FULL_PHRASE, "--data", str(client.settings.data_directory.root)]
    assert json.loads(CliRunner().invoke(cli, [*arguments, "--json"]).stdout) == expected_body
    assert response.understood.summary in CliRunner().invoke(cli, arguments).stderr


def test_phrase_combines_with_other_options(client):
    combined = client.steer(phrase="Blur but not pop", never=["britpop"], limit=4)
    assert combined.results == client.steer(["Blur"], never=["britpop", "pop"], limit=4).results
    assert client.why_not("Muse", phrase="Blur but not Muse").removed_by == ["exclude=1 artists"]
    assert client.clouds.save("jazzy", {"phrase": "must jazz"}).query == {"must": ["jazz"]}
    with pytest.raises(InvalidError, match="began_after"):
        client.steer(phrase="Blur but recent", began_after=1990)


def test_phrase_over_token_limit_is_rejected(client):
    with pytest.raises(TooLargeError):
        client.parse_phrase("pop and " * 26)


WORDS = [*sorted(keywords.CONNECTIVES), *keywords.OPERATORS, "recent", "since 1990", "the", '"']
WORDS += ["Blur", "No Doubt", "jazz", "Japan", "darker", "qwzx", "東京", "."] * 6


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=10).map(" ".join))
def test_any_phrase_gives_valid_query_and_reports_nonsense(client, phrase):
    interpretation = client.parse_phrase(phrase)
    parse_request(SteerRequest, interpretation.query)
    assert interpretation.clauses or interpretation.unknown
    reported_text = " ".join(unknown.text for unknown in interpretation.unknown)
    assert reported_text.count("qwzx") == phrase.count("qwzx")
