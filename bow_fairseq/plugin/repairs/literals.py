"""fairseq passes settings, a checkpoint's among them, to `eval`. Here they are only read."""

import ast
import operator
import sys
from typing import Any

_OPERATORS: dict[Any, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_LONGEST = 10_000


def install() -> None:
    # Importing fairseq has loaded every model, task and optimiser that a checkpoint can name.
    for name, module in list(sys.modules.items()):
        if name.startswith("fairseq.") and "eval" not in vars(module):
            vars(module)["eval"] = read_literal


def read_literal(text: str) -> Any:
    """A Python literal, or arithmetic on literals, such as fconv's `[(512, 3)] * 20`."""
    if not isinstance(text, str):
        raise TypeError("expected a string")  # as from `eval`; `eval_bool` relies on it
    try:
        return _value(ast.parse(text.strip(), mode="eval").body)
    except (ValueError, TypeError, SyntaxError, ArithmeticError, RecursionError, MemoryError):
        raise SystemExit(f"error: the setting {text[:80]!r} is no plain value") from None


def _value(node: ast.expr) -> Any:
    if not isinstance(node, ast.BinOp) or type(node.op) not in _OPERATORS:
        return ast.literal_eval(node)
    sides = _value(node.left), _value(node.right)
    for items, times in (sides, sides[::-1]):
        if hasattr(items, "__len__") and isinstance(times, int) and len(items) * times > _LONGEST:
            raise ValueError
    return _OPERATORS[type(node.op)](*sides)
