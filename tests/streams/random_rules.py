"""Writes random rules over a small alphabet, in small groups that each have a port.

A packet that one rule sends to the host is seen by all rules there. With few rules to a port,
another rule seldom covers for one that the prefilter overlooks.
"""

import itertools

_FIRST_PORT = 1000
_LETTERS = "abcdefgABCD0123"


def random_rules(rng, ports, actions):
    sids = itertools.count(1)
    return "".join(
        f"{rule} sid:{next(sids)};)\n"
        for port in range(_FIRST_PORT, _FIRST_PORT + ports)
        for rule in _Group(rng, port, actions).rules()
    )


class _Group:
    def __init__(self, rng, port, actions):
        self._rng, self._port, self._actions = rng, port, actions
        self._alphabet = rng.sample(_LETTERS, rng.randint(2, 4))
        self._protocol = "udp" if rng.random() < 0.08 else "tcp"

    def rules(self):
        rng, bit = self._rng, f"bit{self._port % 50}"
        if rng.random() < 0.75:
            return [self._rule() for _ in range(rng.choice([1, 1, 1, 2, 3]))]
        verbs = ["set", rng.choice(["isset", "isset", "isnotset"])]
        verbs += rng.sample(["unset", "toggle", "isset", "isnotset"], rng.randrange(2))
        quiet = rng.choice(["", " flowbits:noalert;"])
        return [self._rule(f"flowbits:{verb},{bit};" + quiet * (verb == "set")) for verb in verbs]

    def _rule(self, flowbits=""):
        rng, port, protocol = self._rng, self._port, self._protocol
        header, flow = rng.choice(
            [
                (f"any any -> any {port}", "flow:established,to_server;"),
                (f"any any -> any {port}", "flow:to_server;"),
                (f"any {port} -> any any", "flow:established,to_client;"),
                (f"any any <> any {port}", ""),
            ]
        )
        extra = ""
        if protocol == "tcp" and rng.random() < 0.25:
            size = f"{rng.choice('<>')},{rng.choice([5, 12, 30, 2600])}"
            protocol, extra = rng.choice(
                [
                    ("tcp-pkt", ""),
                    ("tcp-stream", ""),
                    ("tcp", f"dsize:{rng.choice(['>2', '>20', '!3', '<3000'])};"),
                    ("tcp", f"stream_size:{rng.choice(['client', 'server', 'either'])},{size};"),
                ]
            )
        options = " ".join(filter(None, [flow, extra, *self._payload_tests(), flowbits]))
        return f"{rng.choice(self._actions)} {protocol} {header} ({options}"

    def _payload_tests(self):
        rng = self._rng
        tests = [rng.choice([*[self._content] * 8, self._pcre, self._byte_test])(relative=False)]
        has_cursor = not tests[0].startswith("byte_test")
        makers = [*[self._content] * 6, *[self._negation, self._pcre] * 2, self._byte_test]
        makers += [self._isdataat, self._byte_jump, self._variable]
        chosen = rng.choices(makers, k=rng.choice([0, 1, 1, 2, 3]))
        tests += [make(relative=has_cursor and rng.random() < 0.6) for make in chosen]
        contents = [index for index, test in enumerate(tests) if test.startswith('content:"')]
        if contents and rng.random() < 0.25:
            tests[rng.choice(contents)] += " fast_pattern;"
        if tests[-1].startswith('content:"') and rng.random() < 0.1:
            tests[-1] += " endswith;"
        return [test.replace("NAME", f"value{index}") for index, test in enumerate(tests)]

    def _word(self, longest=12):
        size = min(self._rng.choice([1, 2, 3, 3, 4, 4, 5, 7, 8, 9, 12]), longest)
        return "".join(self._rng.choices(self._alphabet, k=size))

    def _content(self, relative, sign=""):
        rng, word = self._rng, self._word()
        span = len(word) + rng.choice([0, 0, 1, 3, 20, 3000])
        if relative:
            start = rng.choice([0, 0, 1, 2, 9, -1, -len(word) - 2])
            places = [f"distance:{start};", f"within:{span};", f"distance:{start}; within:{span};"]
        else:
            start = rng.choice([1, 2, 5, 40, 2600])
            places = [*[""] * 6, "startswith;", f"depth:{span};", f"offset:{start};"]
            places.append(f"offset:{start}; depth:{span};")
        case = rng.choice(["", "", " nocase;"])
        return f'content:{sign}"{word}";{case} {rng.choice(places)}'.strip()

    def _negation(self, relative):
        return self._rng.choice([self._content, self._content, self._pcre])(relative, sign="!")

    def _pcre(self, relative, sign=""):
        rng, word = self._rng, self._word
        atoms = [
            word(4),
            word(),
            f"[{word(2)}]{{{rng.randint(1, 5)}}}",
            f"(?:{word(3)}|{word(3)})",
            f"{word(2)}+",
            f"{word(1)}.{{1,4}}{word(2)}",
            f"{word(3)}~*{word(2)}",
        ]
        body = "".join(rng.sample(atoms, rng.randint(1, 2)))
        start = "^" if rng.random() < (0.6 if relative else 0.2) else ""
        end = "$" if rng.random() < 0.1 else ""
        options = rng.choice(["", "", "i", "s"]) + "R" * relative
        return f'pcre:{sign}"/{start}{body}{end}/{options}";'

    def _number(self, relative):
        """Returns the size, and the offset with the options that follow it."""
        rng = self._rng
        offset = rng.choice([0, 1, 4, 30]) if not relative or rng.random() < 0.9 else -3
        form = rng.choice(["", "", ",little", ",string,dec", ",string,hex"])
        return rng.choice([1, 1, 2, 4]), f"{offset}{',relative' * relative}{form}"

    def _byte_test(self, relative):
        size, place = self._number(relative)
        comparison = self._rng.choice(["=", "=", "<", ">", "&", "<=", ">=", "!&"])
        return f"byte_test:{size},{comparison},{self._rng.randint(1, 9)},{place};"

    def _isdataat(self, relative):
        sign, position = self._rng.choice(["", "", "!"]), self._rng.choice([2, 3, 10, 50])
        return f"isdataat:{sign}{position}{',relative' * relative};"

    def _byte_jump(self, relative):
        size, place = self._number(relative)
        options = ["", "", ",align", ",multiplier 2", ",post_offset 1", ",from_beginning"]
        return f"byte_jump:{size},{place}{self._rng.choice(options)}; {self._content(True)}"

    def _variable(self, relative):
        content = f'content:"{self._word(3)}";'
        use = self._rng.choice(
            [
                f"{content} distance:NAME;",
                f"{content} within:NAME;",
                "isdataat:NAME,relative;",
                "byte_test:1,=,NAME,0,relative;",
            ]
        )
        return f"byte_extract:1,{self._rng.randrange(3)},NAME{',relative' * relative}; {use}"
