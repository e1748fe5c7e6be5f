"""The same question with and without the graph, side by side."""

from sgm.results import Hit, Json, Recall


def side_by_side(direct: Recall, associative: Recall) -> Json:
    known = {hit.path for hit in direct.hits}

    def described(rank: int, hit: Hit) -> Json:
        snippet = hit.passages[0].text if hit.passages else ""
        about = {"rank": rank, "title": hit.title, "path": hit.path, "score": hit.score, "snippet": snippet}
        return about | {"graph": hit.via is not None, "new": hit.path not in known, "status": hit.status}

    return {
        "query": associative.query,
        "added": associative._added_by_graph,
        "new_in_top": sum(hit.path not in known for hit in associative.hits),
        "direct": [described(*each) for each in enumerate(direct.hits, 1)],
        "associative": [described(*each) for each in enumerate(associative.hits, 1)],
        "warnings": associative.warnings,
    }
