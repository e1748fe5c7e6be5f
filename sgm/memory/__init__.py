"""What can be done with a vault? The commands, the servers and the hooks all call this."""

from sgm.memory.ledger import Ledger
from sgm.memory.reading import Reading
from sgm.memory.sharing import Sharing
from sgm.memory.upkeep import Upkeep
from sgm.memory.writing import Writing


class VaultMemory(Reading, Writing, Ledger, Upkeep, Sharing):
    """All of `sgm.Memory` but the methods that start or check a shell."""
