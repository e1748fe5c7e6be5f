"""Is all well? A vault's figures, its page, and the doctor."""
