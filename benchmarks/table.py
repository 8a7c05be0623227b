"""A Markdown table of figures, with ratios against stock fairseq."""

import sys
from collections import defaultdict
from collections.abc import Iterable

from .jobs import Figures

STOCK = "stock fairseq"


class Table:
    def __init__(self) -> None:
        self._titles: list[str] = []
        self._cells: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))

    def add_column(self, title: str, measured: Iterable[tuple[str, Figures]]) -> None:
        """Take who ran, and their figures. Stock fairseq comes first in each job."""
        self._titles.append(title)
        stock: Figures = {}
        for who, figures in measured:
            stock.update(figures if who == STOCK else {})
            for job, figure in figures.items():
                cell = f"{figure:,.{1 if figure < 1000 else 0}f}"
                if stock.get(job) and who != STOCK:
                    cell += f" ({figure / stock[job]:.2f}x)"
                self._cells[job][who][title] = cell
                print(f"{title}; {job}; {who}: {cell}", file=sys.stderr)

    def __str__(self) -> str:
        lines = [["job", "who", *self._titles], ["---", "---", *["---:"] * len(self._titles)]]
        for job, rows in self._cells.items():
            for number, (who, row) in enumerate(rows.items()):
                cells = (row.get(title, "") for title in self._titles)
                lines.append(["" if number else job, who, *cells])
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
