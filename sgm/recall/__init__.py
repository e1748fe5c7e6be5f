"""Which passages answer this question? Keyword, dense, fusion, graph, time, passages, confidence."""
