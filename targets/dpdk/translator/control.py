"""The ingress or egress control: each table and conditional is a label, joined by gotos."""

from collections.abc import Iterator, Mapping, Sequence

from p4src.c_headers import Json
from targets.dpdk.translator.actions import Actions
from targets.dpdk.translator.arrays import Arrays
from targets.dpdk.translator.c_text import block, identifier, indented
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.tables import Table, is_plain_call, stored_parameters
from targets.dpdk.translator.values import Value


class Control:
    def __init__(
        self,
        pipeline: Json,
        actions_by_id: Mapping[int, Json],
        tables: Mapping[str, Table],
        arrays: Arrays,
        actions: Actions,
        scope: Scope,
    ) -> None:
        self._pipeline = pipeline
        self._actions_by_id = actions_by_id
        self._tables = tables
        self._arrays = arrays
        self._actions = actions
        self._scope = scope
        nodes = [*pipeline["tables"], *pipeline["conditionals"]]
        self._labels: dict[str | None, str] = {
            node["name"]: f"{pipeline['name']}_{position}_{identifier(node['name'])}"
            for position, node in enumerate(nodes)
        }
        self._labels[None] = f"{pipeline['name']}_done"

    def code(self) -> Iterator[str]:
        yield f"    {self._goto(self._pipeline['init_table'])}"
        for table in self._pipeline["tables"]:
            yield f"{self._labels[table['name']]}:"
            yield from indented(self._miss(table) if is_plain_call(table) else self._apply(table))
        for conditional in self._pipeline["conditionals"]:
            condition = self._scope.evaluate(conditional["expression"]).whole()
            yield f"{self._labels[conditional['name']]}:"
            yield f"    if ({condition}) {self._goto(conditional['true_next'])}"
            yield f"    {self._goto(conditional['false_next'])}"
        yield f"{self._labels[None]}:;"

    def _goto(self, node: str | None) -> str:
        return f"goto {self._labels[node]};"

    def _apply(self, table: Json) -> Iterator[str]:
        stored = self._tables[table["name"]]
        yield from stored.lookup()
        if self._arrays.has_cells(stored):
            yield from block("if (hit)", self._arrays.on_hit(stored, self._scope))
        if table["default_entry"]["action_const"]:
            yield from block("if (!hit)", self._miss(table))
            yield "action = hit;"
        else:
            yield f"action = hit ? hit : worker->version.default_actions[{stored.index}];"

        cases = []
        for position, action in enumerate(stored.actions):
            label = "default:" if position == len(stored.actions) - 1 else f"case {position}:"
            body = self._run(table, action, stored_parameters(action, "action"))
            cases += [f"{label} /* {action['name']} */", *indented(body)]
        yield from block("switch (action[0])", cases)

    def _miss(self, table: Json) -> Iterator[str]:
        """A const default action, whose parameters the C compiler can fold."""
        entry = table["default_entry"]
        parameters = [Value.of_constant(int(value, 16)) for value in entry["action_data"]]
        yield "hit = NULL;"
        yield from self._run(table, self._actions_by_id[entry["action_id"]], parameters)

    def _run(self, table: Json, action: Json, parameters: Sequence[Value]) -> Iterator[str]:
        yield from self._actions.expand(action, parameters, self._labels[None])
        following = table["next_tables"]
        otherwise = table["base_default_next"]
        if "__HIT__" in following or "__MISS__" in following:
            yield f"if (hit) {self._goto(following.get('__HIT__', otherwise))}"
            yield self._goto(following.get("__MISS__", otherwise))
        else:
            yield self._goto(following.get(action["name"], otherwise))
