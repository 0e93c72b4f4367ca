ATTOSECONDS: dict[str, int]
