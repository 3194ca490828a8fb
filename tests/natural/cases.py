"""Bodies of a function of `spec` that translate exactly. A lone expression is returned."""

EXPRESSIONS = """
spec.b and spec.c
spec.b or spec.c
not spec.s
spec.s or spec.t or "x"
spec.s and spec.i
spec.i or spec.f
spec.os or "none"
spec.oi
spec.os is None
spec.ob is True
spec.ob is not False
spec.os == "a"
spec.os != spec.s
spec.os in ("a", None)
spec.os.upper() if spec.os is not None else "-"
spec.os is not None and len(spec.os) > 1
spec.os is None or spec.os.startswith("a")
spec.tls and spec.tls.days
spec.tls.days + 1 if spec.tls and spec.tls.days is not None else 0
(spec.oi or 5) * 2
"a" if spec.size == "s" else "b" if spec.i > 1 else 3
0 <= spec.i < spec.j <= 10
spec.i < spec.f
spec.i == spec.f
spec.b == 1
spec.i == spec.s
spec.s < spec.t
(spec.i, spec.s) < (spec.j, spec.t)
spec.i + spec.j * 2 - -spec.i
(spec.i + spec.j) * spec.j
spec.i - (spec.j - 1)
spec.i / spec.j
spec.i // spec.j
spec.i % spec.j
(spec.i // 2, spec.i % 3, spec.i // -2, spec.i % -3, -7 // spec.j)
spec.i * spec.f + 1
(str(spec.f // spec.g), str(spec.f % spec.g))
(spec.f // 0.1, spec.f % 0.1, spec.i % 2.5)
spec.i ** 2
spec.b + spec.c
(spec.b & spec.c, spec.b | spec.c, spec.b ^ spec.c, ~spec.i)
(abs(spec.i), str(abs(spec.f)), divmod(spec.i, 3))
(round(spec.f), math.ceil(spec.f), math.floor(spec.f), int(spec.f), float(spec.i))
int(spec.s)
f"{spec.s}:{spec.i}/{spec.b}/{spec.f}"
f"{spec.i:03d}|{spec.i:4d}|{spec.i!r}|{spec.s!s}"
f"{spec.size!r:>5}"
f"{spec.tier} {spec.tier.value} {spec.tier.name}"
str(spec.i / 4)
"%s=%d 100%%" % (spec.s, spec.i)
"%(a)s" % {"a": spec.s}
"{}-{n}-{}".format(spec.s, spec.b, n=spec.i)
"${" + spec.s + "}$"
spec.s * spec.i if spec.i < 5 else ""
(len(spec.s), len(spec.names), len(spec.labels), len([*spec.names, 1]))
(spec.s[0], spec.s[-1])
spec.s[spec.i]
(spec.s[:2], spec.s[1:], spec.s[-2:], spec.s[:-1], spec.s[1:-1], spec.s[::-1], spec.s[2:1])
spec.s[spec.i:spec.j]
spec.s[:spec.oi]
(spec.s.lower(), spec.s.upper(), spec.s.capitalize(), spec.s.title())
(spec.s.strip(), spec.s.lstrip(), spec.s.rstrip(), spec.s.strip("a-]^"))
(spec.s.split(","), spec.s.split(), spec.s.split(",", 1), spec.s.rsplit(",", 1))
(spec.s.rsplit("aa"), spec.s.partition("-"), spec.s.rpartition("a"))
(spec.s.replace("a", spec.t), spec.s.replace("a", "b", 1), spec.s.replace("", "-"))
(spec.s.startswith(spec.t), spec.s.endswith(("a", "b")), spec.t in spec.s, spec.s in "web-1")
(spec.s.removeprefix("a"), spec.s.removesuffix(spec.t))
(spec.s.count("a"), spec.s.count(spec.t), spec.s.find(spec.t))
(spec.s.rfind("a"), spec.s.rfind(spec.t))
(spec.s.zfill(4), spec.s.ljust(3, "."), spec.s.rjust(spec.j % 5))
(spec.s.isdigit(), spec.s.isalpha(), spec.s.isalnum()) if spec.s.isascii() else spec.s.isspace()
"-".join(spec.names)
spec.s.join([spec.t, "x"])
",".join(f"{k}={v}" for k, v in spec.labels.items())
",".join(map(str, spec.nums))
list(spec.s)
base64.b64encode(spec.s.encode()).decode()
base64.b64decode(base64.b64encode(spec.s.encode())).decode()
(min(spec.i, spec.j), max(spec.i, spec.j, 2), str(max(spec.i, spec.f)), min(spec.s, spec.t))
(min(spec.nums), max(spec.names))
max(spec.nums, default=-1)
max(spec.ports, key=lambda p: p.number).name
min(["aa", "b", "cc"], key=lambda x: len(x) * spec.i)
(sum(spec.nums), sum(spec.nums, 5), sum([spec.i, spec.f]), sum(n > 0 for n in spec.nums))
str(sum(n / 2 for n in spec.nums))
sum((p.tags for p in spec.ports), [])
(any(spec.nums), all(spec.names), any(n > spec.i for n in spec.nums), all([spec.b, spec.s]))
any(x == spec.s for x in ("a", "b"))
(sorted(spec.names), sorted(spec.nums, reverse=True), sorted([spec.i, spec.j, 0]))
sorted(spec.names, key=len)
[p.name for p in sorted(spec.ports, key=lambda p: (p.number > 0, len(p.tags)), reverse=spec.b)]
[k for k, _ in sorted(spec.labels.items())]
(spec.names[0], spec.names[-1])
spec.nums[spec.i]
["x", "y", "z"][spec.i]
[{"a": 1}, {"b": "2"}][spec.b]
(spec.names[1:], spec.nums[:-1], spec.nums[spec.i:spec.j], spec.names[::-1])
["a", *spec.names, spec.s][1]
[*spec.names, "x"]
spec.names + ["x"] + spec.names
[spec.s] * (spec.i % 3)
[*(spec.onames or []), spec.os]
(spec.s in spec.names, spec.i in [1, 2, 3], spec.s not in spec.labels, spec.size in {"s", "l"})
spec.i in range(0, 4)
(spec.names == ["a"], spec.nums == [], spec.names != spec.onames, [spec.i] == [spec.j])
(spec.labels == {}, {"a": spec.s} == {"a": spec.t}, spec.labels == {**spec.labels})
(spec.names.count("a"), ["s", "m", "l"].index(spec.size))
[n * 2 for n in spec.nums if n > 0 if n != 3]
[f"{a}{b}" for a in spec.names for b in ("x", "y")]
[f"{p.name}/{t}" for p in spec.ports for t in p.tags if t]
[a + b for a in spec.nums for b in spec.nums]
[x for x in ("a", "b", "c") if x != spec.s]
[p.note for p in spec.ports]
[p.note.upper() for p in spec.ports if p.note]
[n for p in spec.ports if (n := p.note) is not None]
[{"name": p.name, "note": p.note, "port": p.number} for p in spec.ports]
[p.label for p in spec.ports]
[[t for t in p.tags] for p in spec.ports]
[(i, n) for i, n in enumerate(spec.names, 1)]
[f"{i}{n}" for i, n in enumerate(["a", *spec.names])]
[f"{n}{k}" for n, k in zip(spec.names, spec.nums)]
list(reversed(["a", *spec.names]))
(list(range(spec.i % 4)), list(range(spec.j, spec.i, -30)), list(range(1, spec.i % 9, 2)))
list(filter(None, spec.names))
next((p.name for p in spec.ports if p.number > 1), "none")
next(n for n in spec.nums if n)
list(itertools.chain(spec.names, ["x"]))
{"s": 1, "m": 2, "l": 3}[spec.size]
{"s": {"cpu": 1}, "m": {"cpu": 2, "gpu": 1}, "l": {"cpu": 4}}[spec.size]
{"a": 1, "b": 2}[spec.s]
{"a": [1], "b": [2, 3], "": None}[spec.s]
{Tier.FREE: 0, Tier.PAID: 5, Tier.GOLD: 9}[spec.tier]
{True: "on", False: "off"}[spec.b]
{1: "one", 2: "two"}.get(spec.i, "many")
{"a": 1}.get(spec.os)
(spec.labels.get("a"), spec.labels.get(spec.s, "-"), spec.labels.get("b") or "x")
spec.labels["a"] if "a" in spec.labels else spec.labels[min(spec.labels)]
{**spec.labels, "a": "x"}
{"a": "x", **spec.labels}
{"a": "x"} | spec.labels | {spec.s: spec.t}
{**spec.labels, "a": spec.os}
{spec.s: 1, spec.t: 2, "a": 3}
{"z": 1, **({"y": 2} if spec.b else {})}
list({"z": "1", **spec.labels, "a": "2"}.items())
(len({spec.s: 1, spec.t: 2}), list({spec.s: 1, "a": 2}.values()))
{**spec.labels, "k": "v"}.get(spec.s)
{f"x-{k}": v.upper() for k, v in spec.labels.items() if v}
{n: len(n) for n in spec.names}
{p.name: p.note for p in spec.ports}
{"a": "kept", **{p.name: p.note for p in spec.ports}}
{p.name: p.number for p in spec.ports}.get("a", -1)
{k: spec.i for k in ("a", "b") if k != spec.s}
dict(zip(spec.names, spec.nums))
dict(spec.labels, a=spec.s)
list(dict.fromkeys(spec.names))
list({**dict(zip(spec.names, spec.labels)), **{n: "x" for n in spec.names}}.values())
(list(spec.labels), list(spec.labels.values()))
(spec.tier is Tier.PAID, spec.tier == Tier.GOLD, spec.tier != "free", spec.tier)
(isinstance(spec.s, str), isinstance(spec.os, str))
(isinstance(spec.b, int), isinstance(spec.tls, Tls))
(type(spec.i) is int, hasattr(spec, "s"))
(getattr(spec, "nope", 1), getattr(spec.tls, "secret", None))
json.dumps({"size": spec.size, "on": spec.b})
[p.model_dump() for p in spec.ports]
spec.tls == Tls(secret="a")
spec.tls
(f"{spec.s:>5}|{spec.s:.<4}|{spec.s:3}|{spec.i:03}|{spec.i:<3}|{spec.b!s:>6}", spec.s.splitlines())
(spec.s + "a").index("a")
list(filter(lambda n: n > spec.i, [1, 2, 3]))
[f"{i}{n}" for i, n in enumerate(n for n in spec.names if n)]
list(itertools.chain.from_iterable(p.tags for p in spec.ports))
(callable(spec.s), hasattr(spec.i, "__len__"), spec.model_dump(mode="json")["tier"])
"%(k)s" % {**spec.labels, "k": spec.i}
""".strip().splitlines()

STATEMENTS = """
x = 1
if spec.b:
    x = 2
elif spec.i > 1:
    x = spec.j
else:
    x += 10
return x

if spec.os is None:
    return "none"
if not spec.os:
    return "empty"
return spec.os + "!"

def helper(value, fallback):
    if value is None:
        return fallback
    return value * 2
return helper(spec.oi, spec.i) + helper(None, 1)

items = ["a"]
alias = items
if spec.b:
    items.append("b")
    if spec.os is not None:
        items.extend([spec.os, "c"])
else:
    alias.insert(0, "z")
items += spec.names
return alias, len(alias), "b" in items, items[-1]

d = {"a": 1, "gone": 0}
if spec.b:
    d["a"] = 2
    d["b"] = 3
    del d["gone"]
if spec.c:
    d.update(c=4, b=spec.i)
d.setdefault("b", 9)
return d, list(d), len(d), d.get("c"), "gone" in d

d = dict(spec.labels)
d[spec.s] = "set"
removed = d.pop("a", "none")
d |= {"z": "last"}
return d, removed, list(d)

d = {"spec": {"env": []}}
if spec.tls is not None:
    d["spec"]["env"].append({"name": "TLS", "value": spec.tls.secret})
    d["spec"]["days"] = spec.tls.days
return d

out = []
for p in spec.ports:
    if p.number <= 0:
        continue
    entry = {"port": p.number}
    if p.note is not None:
        entry["note"] = p.note
    out.append(entry)
    for tag in p.tags:
        out.append({"tag": tag + p.name})
return out, len(out), [sorted(e) for e in out]

d = {"first": "x"}
for i, name in enumerate(spec.names):
    if name:
        d[name] = str(i)
return d

total, text, seen = 1, "", False
for n in spec.nums:
    total += n
    if n > 1:
        text += f"{n},"
        seen = True
return total, text, seen

text = ""
for name in spec.names:
    text += name
    for number in spec.nums:
        text += str(number)
return text

for limit, name in ((0, "none"), (2, "few"), (10, "some")):
    if spec.i <= limit:
        return name
return "many"

out = []
for name in ("a", "b", "c"):
    if name == spec.s:
        continue
    out.append(name)
    if name == spec.t:
        return out
return [*out, "end"]

items = ["a"]
if spec.b:
    items.append("b")
for item in items:
    if item == spec.s:
        return item
return "none"

match spec.size:
    case "s":
        x = 1
    case "m" | "l":
        x = 2
    case _:
        raise AssertionError
return x

match spec.oi:
    case None:
        return "none"
    case 0 | 1:
        return "small"
    case n if n < 0:
        return f"minus {-n}"
    case _:
        return "big"

match (spec.tier, spec.b):
    case (Tier.FREE, True):
        return 1
    case (Tier.FREE, _):
        return 2
    case (_, False):
        return 3
return 4

match "x":
    case "x" if spec.b:
        return 1
    case str():
        return 2

@dataclasses.dataclass
class Box:
    items: list
    count: int = 0
    def add(self, item):
        if item is None:
            return
        self.items.append(item)
        self.count += 1
box = Box([])
box.add(spec.os)
box.add(spec.s)
return box.items, box.count, box == Box(["a"], 1)

count = 0
def bump():
    nonlocal count
    count += 1
if spec.b:
    bump()
spec.c and bump()
return count

first, second = [], []
(first if spec.b else second).append(spec.s)
return first, second

def pair():
    if spec.b:
        return "a", 1
    return spec.s, spec.i
name, number = pair()
return f"{name}{number}"

key, value = spec.s.split("-")
return value + key

head, *tail = spec.names
return tail, head

n = 0
for flag in (spec.b, spec.c, spec.s, spec.t, spec.i, spec.j, spec.os, spec.oi, spec.names):
    if flag:
        n = n * 2 + 1
return n

if spec.b:
    seen = set()
    seen.add(1)
    numbers = iter([4, 5])
    return len(seen) + next(numbers)
return 0

i = 0
while i < 3:
    i += 1
    if spec.i == i:
        return "hit"
return "miss"

items = [*spec.nums, 3]
items.sort()
items.reverse()
return items

try:
    x = spec.i + {}["missing"]
except KeyError:
    x = spec.j
return x

assert spec.tls is None or spec.tls.secret is not None
def names():
    yield spec.s
    yield "x"
return "-".join(names()), [n for n in names()]

port = Port(name=spec.s, number=spec.i, note=spec.os).model_copy(update={"number": 1})
return port.label, port

first = {}
if spec.b:
    first["x"] = {"k": "1"}
second = copy.deepcopy(first)
if spec.b:
    second["x"]["k"] = "2"
return first, second

asked = []
def ask(name):
    asked.append(name)
    return name == spec.s
found = any(ask(hit := name) for name in ("", "a", "b"))
return found, hit, asked

table = {"a": 1}
values = table.values()
if spec.b:
    table["b"] = 2
table[spec.s] = 3
return list(values), len(values), table[spec.s]

counts = collections.Counter()
if spec.b:
    counts["a"] += 1
counts["a"] += 1
return dict(counts)

class Named:
    limit = 1
    def __iter__(self):
        return iter(spec.names)
    def __eq__(self, other):
        return other == "a"
named = Named()
if spec.b:
    named.limit = 2
return list(named), named.limit, named == spec.s

first = {"a": 1}
return {**first, "b": first.pop("a")}

items = [1]
if spec.b:
    items.append(2)
for item in items:
    if item == 1:
        items.append(3)
return items
""".strip().split("\n\n")
