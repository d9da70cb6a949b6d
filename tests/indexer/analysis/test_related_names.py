from harness.factories import build_catalogue


def test_similar_without_related_omits_aliases_that_share_the_article(tmp_path):
    tags = {"hip hop": 10, "jazz rap": 5}
    records = [
        {"name": "Iron Mask", "wikipedia": "Iron Mask (rapper)", "tags": tags},
        {"name": "Copper Hands", "wikipedia": "Iron Mask (rapper)", "tags": tags},
        {"name": "Loop Digger", "wikipedia": "Loop Digger", "tags": tags},
        *({"name": f"Quartet {number}", "tags": {"baroque": 3}} for number in range(5)),
    ]
    client = build_catalogue(tmp_path, records)
    for seed in ("Iron Mask", "Copper Hands"):
        results = client.similar(seed, include_related=False).results
        assert [result.name for result in results] == ["Loop Digger"]
