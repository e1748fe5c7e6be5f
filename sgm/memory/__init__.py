"""The one API. The commands, the servers and the hooks all call it."""

from sgm.memory.ledger import Ledger
from sgm.memory.reading import Reading
from sgm.memory.sharing import Sharing
from sgm.memory.upkeep import Upkeep
from sgm.memory.writing import Writing


class Memory(Reading, Writing, Ledger, Upkeep, Sharing):
    """A vault's memory. Any number of threads and processes may use one vault at once."""
