"""The banded edit distance inside TER's search for shifts."""

class Band:
    def __init__(self, longest_reference: int, longest_output: int) -> None: ...
