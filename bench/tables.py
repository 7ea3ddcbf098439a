"""Tables as the docs have them."""


def print_heading(*cells: str) -> None:
    print(f"\n| {' | '.join(cells)} |\n|{'---|' * len(cells)}")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
