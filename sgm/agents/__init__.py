"""How does an agent's host reach sgm? The hooks, and the set-up of each host."""
