"""The difference between a source and an index."""

from dataclasses import dataclass

from sgm.source import Listing


@dataclass
class Plan:
    to_read: list[str]
    to_remove: list[str]
    unchanged: int


def diff(listing: Listing, known: dict[str, str]) -> Plan:
    if listing.stamps == known:
        return Plan([], [], len(known))
    to_read = sorted(path for path, stamp in listing.stamps.items() if known.get(path) != stamp)
    gone = known.keys() - listing.stamps.keys() - listing.out_of_reach
    unreadable_folders = tuple(path for path in listing.out_of_reach if path.endswith("/"))
    to_remove = sorted(path for path in gone if not path.startswith(unreadable_folders))
    return Plan(to_read, to_remove, len(listing.stamps) - len(to_read))
