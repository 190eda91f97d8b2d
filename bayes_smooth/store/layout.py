"""What the layouts of all kinds of saved result share."""

from typing import Any, ClassVar

from bayes_smooth.analysis.result import Result
from bayes_smooth.store.node import Node
from bayes_smooth.store.subject import Subject


class Schema[R: Result]:
    """`facts` and `tables` name what is saved as it is; `parts` are results within the result."""

    kind: ClassVar[str]
    result_type: type[R]
    facts: ClassVar[tuple[str, ...]] = ()
    tables: ClassVar[tuple[str, ...]] = ()
    parts: ClassVar[dict[str, str]] = {}

    def __init_subclass__(cls) -> None:
        SCHEMAS[cls.kind] = cls()

    def subject(self, result: R) -> Subject:
        return Subject()

    def write(self, result: R) -> Node:
        node = self.write_rest(result)
        node.facts["summary"] = result.summary
        if hasattr(result, "verdict"):
            node.facts["verdict"] = result.verdict
        node.facts.update({name: getattr(result, name) for name in self.facts})
        node.children.update({name: Node.of_table(getattr(result, name)) for name in self.tables})
        for name, kind in self.parts.items():
            if (part := getattr(result, name)) is not None:
                node.children[name] = SCHEMAS[kind].write(part)
        return node

    def read(self, node: Node, subject: Subject) -> R:
        fields = {name: _frozen(node.facts[name]) for name in self.facts}
        fields |= {name: node.children[name].table() for name in self.tables}
        for name, kind in self.parts.items():
            part = node.children.get(name)
            fields[name] = None if part is None else SCHEMAS[kind].read(part, subject)
        return self.result_type(**fields, **self.read_rest(node, subject))

    def write_rest(self, result: R) -> Node:
        """Whatever `facts`, `tables` and `parts` do not cover."""
        return Node()

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        """The fields that come from `write_rest`, and from the subject."""
        return {}


def _frozen(fact: Any) -> Any:
    return tuple(fact) if isinstance(fact, list) else fact


SCHEMAS: dict[str, Schema[Any]] = {}
