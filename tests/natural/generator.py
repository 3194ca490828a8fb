"""Seeded Python over the harness's spec: typed expressions, and function bodies that use them."""

_LEAVES = {
    "str": ["spec.s", "spec.t", "spec.size", "spec.tier.value", '(spec.os or "z")', '"a"', '""'],
    "int": ["spec.i", "spec.j", "(spec.oi or 0)", "0", "1", "2", "(-3)"],
    "float": ["spec.f", "spec.g", "0.5", "(-1.5)"],
    "bool": ["spec.b", "spec.c", "(spec.os is None)", "(spec.ob is True)", "True", "False"],
    "strs": ["spec.names", "(spec.onames or [])", '["a", "b"]', "list(spec.labels)"],
    "ints": ["spec.nums", "[1, -2]", "[p.number for p in spec.ports]"],
    "map": ["spec.labels", '{"a": "1"}'],
}
_LEAVES["str"] += ["'q\"${x}'", '"é$"']
# <type> is an expression of that type. <type:other> is one in which `$` is a variable of `other`.
_FORMS = {
    "str": """(<str> + <str>) ; (<str> if <test> else <str>) ; (<str> or <str>) ; (<str> and <str>)
        ; str(<int>) ; str(<bool>) ; str(<float>) ; "{}-{}".format(<str>, <int>) ; <str>[<int>:]
        ; <str>[:<int>] ; <str>.replace("a", <str>) ; <str>.strip() ; <str>.removeprefix(<str>)
        ; ",".join(<strs>) ; <map>.get(<str>, <str>) ; max(<strs>, default=<str>)
        ; {"s": "x", "m": "y", "l": <str>}[spec.size] ; [<str>, <str>][<bool>] ; <str>.zfill(3)
        ; (spec.os + <str> if spec.os is not None else <str>)
        ; (spec.tls.secret if spec.tls and <test> else <str>)
        ; next(($ for $ in <strs> if <test:str>), <str>)""",
    "int": """(<int> + <int>) ; (<int> - <int>) ; (<int> * <int>) ; (<int> // (<int> or 2))
        ; (<int> % (<int> or -3)) ; (-<int>) ; abs(<int>) ; len(<str>) ; len(<strs>) ; len(<map>)
        ; int(<float>) ; round(<float>) ; min(<int>, <int>) ; max(<ints>, default=<int>)
        ; sum(<ints>) ; (<int> if <test> else <int>) ; (<int> or <int>) ; (<int> and <int>)
        ; <str>.find(<str>) ; <strs>.count(<str>) ; (<bool> + <int>)""",
    "float": """(<float> + <int>) ; (<float> * <float>) ; (<int> / (<int> or 4)) ; float(<int>)
        ; (<float> // (abs(<float>) + 0.1)) ; (<float> % (-0.7 - abs(<float>))) ; abs(<float>)
        ; (<float> if <test> else <float>)""",
    "bool": """(not <test>) ; (<bool> and <bool>) ; (<bool> or <bool>) ; (<int> < <int>)
        ; (<int> <= <float>) ; (<int> < <int> <= <int>) ; (<str> == <str>) ; (<str> > <str>)
        ; (<int> != <int>) ; (<str> in <strs>) ; (<str> not in <map>) ; (<str> in <str>)
        ; bool(<test>) ; any(<test:int> for $ in <ints>) ; all(<test:str> for $ in <strs>)
        ; <str>.startswith(<str>) ; (<strs> == <strs>) ; (spec.oi == <int>)""",
    "strs": """[*<strs>, <str>] ; (<strs> + <strs>) ; sorted(<strs>) ; <strs>[<int>:]
        ; [<str:str> for $ in <strs> if <test:str>] ; [<str:int> for $ in <ints>] ; <str>.split("-")
        ; (<strs> if <test> else <strs>) ; (<strs> or <strs>) ; list(<map>.values())
        ; sorted(<strs>, key=len, reverse=<bool>) ; list(<map>)""",
    "ints": """[<int>, *<ints>] ; sorted(<ints>) ; [<int:int> for $ in <ints> if <test:int>]
        ; [len($) for $ in <strs>] ; list(range(<int> % 4)) ; <ints>[::-1] ; <ints>[:<int>]""",
    "map": """{**<map>, **<map>} ; (<map> | {<str>: <str>}) ; {$: <str:str> for $ in <strs>}
        ; (<map> if <test> else <map>) ; dict(zip(<strs>, <strs>))""",
}
_FORMS = {kind: [form.strip() for form in forms.split(";")] for kind, forms in _FORMS.items()}


class Generator:
    def __init__(self, rng):
        self.rng, self.names = rng, 0

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def expression(self, kind, depth, scope=()):
        if kind == "test":
            kind = self.rng.choice(["bool", "bool", *_LEAVES])
        if depth == 0 or self.rng.random() < 0.15:
            own = [name for name, held in scope if held == kind]
            return self.rng.choice(own if own and self.rng.random() < 0.7 else _LEAVES[kind])
        variable = self.name()
        first, *holes = self.rng.choice(_FORMS[kind]).replace("$", variable).split("<")
        text = first
        for hole in holes:
            wanted, closed, rest = hole.partition(">")
            wanted, _, bound = wanted.partition(":")
            if not closed or wanted not in (*_LEAVES, "test"):  # a comparison
                text += f"<{hole}"
                continue
            inner = (*scope, (variable, bound)) if bound else scope
            text += self.expression(wanted, depth - 1, inner) + rest
        return text

    def any_expression(self, depth=2):
        return self.expression(self.rng.choice(list(_FORMS)), depth)

    def body(self):
        scope = (("n", "int"), ("text", "str"), ("items", "strs"), ("table", "map"))
        start = 'n, text, items, table = 1, "x", ["a"], {"a": "1"}'
        return "\n".join([start, *self.block(scope, 2, False), "return n, text, items, table"])

    def block(self, scope, depth, in_loop):
        count = self.rng.choice([1, 2])
        return [line for _ in range(count) for line in self.statement(scope, depth, in_loop)]

    def statement(self, scope, depth, in_loop):
        # A loop over a symbolic list may add to these variables, but not read them.
        readable = scope[4:] if in_loop else scope

        def value(kind):
            return self.expression(kind, 1, readable)

        def nested(header, inner=scope, loop=in_loop, last=()):
            return [header, *(f"    {x}" for x in [*self.block(inner, depth - 1, loop), *last])]

        kind = self.rng.choice(["if", "if", "for", "simple"]) if depth else "simple"
        if kind == "if":
            leave = "continue" if in_loop else f"return {value('int')}, text, items, table"
            lines = nested(f"if {value('test')}:", last=[leave] * (self.rng.random() < 0.3))
            if self.rng.random() < 0.4:
                lines += nested(f"elif {value('test')}:")
            return lines + (nested("else:") if self.rng.random() < 0.5 else [])
        if kind == "for":
            name, source = self.name(), self.expression("strs", 1, scope[4:])
            return nested(f"for {name} in {source}:", (*scope, (name, "str")), True)
        forms = [
            f"n += {value('int')}",
            f"text += {value('str')}",
            f"items.append({value('str')})",
            f"items.extend({value('strs')})",
            f"table[{value('str')}] = {value('str')}",
            f"table.update({value('map')})",
        ]
        others = [f"n = {value('int')}", f"text = {value('str')}", f"items = list({value('strs')})"]
        return [self.rng.choice(forms if in_loop else forms + others)]

    def resources(self):
        """A body that calls `config(id, name, **data)` under tests and in loops."""
        return "\n".join([*self.declarations((), (), 2), *self.declarations((), (), 3), "return "])

    def declarations(self, scope, counters, depth):
        def nested(header, inner=scope, numbered=counters):
            return [header, *(f"    {x}" for x in self.declarations(inner, numbered, depth - 1))]

        kind, name = self.rng.choice(["if", "for", "one"]) if depth else "one", self.name()
        if kind == "if":
            test = self.expression("test", 1, scope)
            return nested(f"if {test}:") + (nested("else:") if self.rng.random() < 0.5 else [])
        if kind == "for":
            source = f"enumerate([*spec.names, *{self.expression('strs', 1, scope)}])"
            inner = (*scope, (name, "str"))
            return nested(f"for {name}n, {name} in {source}:", inner, (*counters, f"{name}n"))
        unique = "-".join([name, *(f"{{{each}}}" for each in counters)])
        data = f"a={self.expression('str', 2, scope)}, b=spec.os"
        return [f'config("{name}", f"{unique}", {data})']
