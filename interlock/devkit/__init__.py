"""For those who write packs. Every pytest run imports this package, so it holds no code."""
