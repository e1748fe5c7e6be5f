"""How does what cannot be rebuilt leave and come back? History, events and turns as JSON lines."""
