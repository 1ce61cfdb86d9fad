"""An operator's conditions on a tool's result, written in JMESPath."""

from functools import lru_cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.parser import ParsedResult

LONGEST_CONDITION = 500


def check_condition(condition: str) -> None:
    """Raise ValueError with the end of a sentence that begins "the condition"."""
    if len(condition) > LONGEST_CONDITION:
        raise ValueError(f"is longer than {LONGEST_CONDITION} characters")
    try:
        _check_node(_compiled(condition).parsed)
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    except JMESPathError as error:
        raise ValueError(f"is not valid JMESPath: {str(error).splitlines()[0].rstrip(':')}") from None


def holds(condition: str, value: Any) -> bool | None:
    """None where the condition cannot be applied to this value, as `contains` cannot to a number."""
    try:
        answer = _compiled(condition).search(value)
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        return None
    # JMESPath counts 0 as true, but nobody who writes `success: updated_rows` means that.
    return bool(answer)


@lru_cache(maxsize=1024)
def _compiled(condition: str) -> ParsedResult:
    return jmespath.compile(condition)


def _check_node(node: Any) -> None:
    """The library finds a misspelt function only when it runs, and then the condition would never hold."""
    if not isinstance(node, dict):
        return
    if node["type"] == "function_expression":
        function = Functions.FUNCTION_TABLE.get(node["value"])
        if function is None:
            raise ValueError(f"calls {node['value']}(), which JMESPath does not have")
        signature, given = function["signature"], len(node["children"])
        if given < len(signature) or (given > len(signature) and not signature[-1].get("variadic")):
            raise ValueError(f"gives {node['value']}() {given} arguments, and it takes {len(signature)}")
    for child in node["children"]:
        _check_node(child)
