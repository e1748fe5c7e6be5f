"""Sentences on unrelated subjects. Their cosines show what "unrelated" looks like to any model."""

PROBES = (
    "The ferry leaves the harbour twice a day in winter.",
    "Whisk the eggs with sugar until the mixture turns pale.",
    "A prime number has exactly two divisors.",
    "She won the final set after a long rain delay.",
    "Interest rates rose again, and house prices fell.",
    "The treaty was signed after three years of war.",
    "Ferns prefer damp shade and rich soil.",
    "The orchestra tuned up while the audience sat down.",
    "Take two tablets with water after meals.",
    "The printer on the second floor is out of toner.",
    "My brother is moving to a new flat next month.",
    "The function returns an error if the file is missing.",
)
