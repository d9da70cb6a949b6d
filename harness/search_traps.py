"""The starter's artists, plus the stray tags and rarities that mislead search in real data."""

import msgspec

from tagaura.indexer.starter import read_starter_records

#: Listeners tag other artists with these stars' names.
STAR_NAME_TAGS = ["the beatles", "madonna", "u2", "bjork", "acdc", "depeche mode", "muse"]
#: Each rarity's name starts with a misspelling of the star's.
STAR_BY_TYPO = {"Eminen": "Eminem", "Taylor Swfit": "Taylor Swift", "Quen": "Queen", "Muze": "Muse"}
_RARITY_NAMES = ["Eminence Orchestra", "Taylor Swfit ft. Tyler", "Quench", "Müzeyyen", "Ambient"]
_KEYWORD_NAMES = ["Everything but the Girl", "No Doubt", "More", "Electronic", "The Heavy"]
#: Passing words in biographies, and years that only a birth, a release or a biography gives.
_FIELDS_BY_NAME = {
    "Massive Attack": {"bio": "Bristol group. They back Palestinian causes and Palestinian music."},
    "Britney Spears": {"begin": None, "links": [{"relation": "category", "target": "1981 births"}]},
    "Tame Impala": {"begin": None, "first_release": 2008},
    "Foxygen": {"begin": None, "bio": "Foxygen are an American duo formed in 2005."},
}
_STRAY_TAGS_BY_NAME = {"Massive Attack": {"gossip girl": 1}, "Fairuz": {"palestinian": 50}}


def generate_trap_records():
    for record in read_starter_records():
        yield {
            **msgspec.to_builtins(record),
            "listeners": 10 * record.listeners,
            "tags": record.tags | _STRAY_TAGS_BY_NAME.get(record.name, {}),
            **_FIELDS_BY_NAME.get(record.name, {}),
        }
    for name in _RARITY_NAMES:
        tags = dict.fromkeys(
            [*STAR_NAME_TAGS, "depeche", "post-jazz", "ghostrock", "ever", "heavy"], 1
        )
        yield {"id": f"trap:{name}", "name": name, "listeners": 1, "tags": tags}
    for name in _KEYWORD_NAMES:
        yield {"id": f"trap:{name}", "name": name, "listeners": 300, "tags": {"pop": 9, "80s": 5}}
    # A catalogue is large enough to have obscure artists only beyond a thousand.
    for number in range(1_000):
        yield {"id": f"filler:{number}", "name": f"Filler {number}", "listeners": 2 + number % 7}
