"""Results as Markdown tables."""

from eval.measures import interval, mean

_MEASURES = ("recall", "mrr", "ndcg", "evidence")


def table(header, lines):
    cells = [header, *([_cell(value) for value in line] for line in lines)]
    widths = [max(len(line[column]) for line in cells) for column in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in cells)


def by_class(default, direct, k):
    """Each measure with the graph on, then off; and how often confidence was none or high."""
    groups = {
        kind: (lambda row, kind=kind: row["class"] == kind)
        for kind in sorted({row["class"] for row in default})
    }
    groups["unanswerable"] = lambda row: not row["support"] and row["class"] != "unrelated"
    groups["answerable, odd lines"] = lambda row: row["support"] and row["line"] % 2 == 1
    groups["answerable, even lines"] = lambda row: row["support"] and row["line"] % 2 == 0
    groups["answerable"] = lambda row: row["support"]
    lines = []
    for name, belongs in groups.items():
        on, off = (list(filter(belongs, rows)) for rows in (default, direct))
        pairs = [
            f"{_cell(mean(on, m))} / {_cell(mean(off, m))}" if mean(on, m) is not None else ""
            for m in _MEASURES
        ]
        lines += [[name, str(len(on)), *pairs, mean(on, "none"), mean(on, "high")]] if on else []
    return table(
        ["graph on / off", "n", f"recall@{k}", "MRR", f"nDCG@{k}", "evidence", "none", "high"], lines
    )


def against_default(default, variants, k):
    """Each variant's means, with the paired 95% interval of its difference from the default."""
    lines = [["default", *(mean(default, name) for name in _MEASURES)]]
    for label, rows in variants.items():
        lines.append([label, *(_compared(default, rows, name) for name in _MEASURES)])
    return table(["variant", f"recall@{k}", "MRR", f"nDCG@{k}", "evidence"], lines)


def _compared(default, rows, name):
    differences = [row[name] - base[name] for base, row in zip(default, rows, strict=True) if name in row]
    if not differences:
        return None
    low, high = interval(differences)
    return f"{mean(rows, name):.3f} [{low:+.3f}, {high:+.3f}]"


def _cell(value):
    return f"{value:.3f}" if isinstance(value, float) else value or ""
