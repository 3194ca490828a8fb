"""Seeded changes to real RGDs. None knows whether kro will take it, and many are harmless."""

import copy
import random
import re

MUTATIONS = {}
_REFERENCE = re.compile(r"\b[a-zA-Z]\w*(?:\.\??[a-zA-Z]\w*|\[\d+\])+")
_EXPRESSION = re.compile(r"\$\{([^{}]*)\}")
_VALUES = (None, True, 0, 8080, 1.5, "", "text", "8080", [], ["a"], [1], {}, {"a": "b"}, [{}])
_IDS = "my-app My_App App 1st app2 x spec status each item self namespace schema graphengine apps"
_TYPES = """string integer boolean float object []string []integer [][]string map[string]string
    map[string]integer map[string][]string []object number int bool str array String any []
    map[integer]string map[string] []Port Port Name map[string]Port Missing"""
_MARKERS = r"""required=true; required=false; required; required=yes; required = true; optional=true
    immutable=true; immutable=1; description="Some words"; description=two words; description='a b'
    minimum=1; maximum=5; minimum=x; minimum=100000; maximum=-1; minLength=1; maxLength=2; min=1
    maxLength=1.5; minItems=1; maxItems=0; uniqueItems=true; listType=set; listType=atomic
    listType=map; listType=map listMapKey=name; listType=map listMapKey=number; listMapKey=name
    listType=map listMapKey=note; enum="a,b"; enum="1,2,3"; enum="a,,b"; enum=a; enum=["a","b"]
    pattern="^[a-z]+$"; pattern=".*"; pattern="(?=a)"; pattern="[a-"; pattern="^\\d+$"; pattern=""
    validation="self != oldSelf"; validation="size(self) > 0"; validation="self > 0"
    validation="self"; validation="self.size() < 3"; validation="this > 0"; validation="self >"
    validation="self.startsWith('a')"; validation="self.all(x, x != '')"
    validation="has(self.name)"; validation="self.all(x, x.matches('^a'))"
    validation="self.matches('^[a-z]+$')"; validation="self.all(x, self.exists_one(y, x == y))"
    description="a" | required=true; description="unclosed; nullable=true"""
_DEFAULTS = r"""a; "a b"; ""; 1; -1; 0; 1.5; 1.0; "3"; 007; 1e3; true; True; "false"; yes; null; []
    ["a"]; [1]; ["a","a"]; [a]; {}; {"a":"b"}; {"a": 1}; {a: b}; "a\"b"; "a\\\"b"; "a\nb"; "C:\dir"
    [{"name":"a"}]; [{"number":1}]; {"name":"a"}; {"name":"a","x":1}; 'a'; "[\"a\"]"; ${x}"""
_WRAPS = """string(X); int(X); dyn(X); size(X); X.size(); len(X); (X); double(X); bytes(X); bool(X)
    X + 1; X + "-a"; X + X; X * 2; X / 2.0; -X; !X; X == X; X == null; X != ""; X > 0; [X]; [X][0]
    X ? "a" : "b"; true ? X : X; true ? X : null; true ? X : ""; false ? 1 : X; has(X)
    X[0]; X["a"]; X[?0]; [?X]; {?"a": X}
    has(X) ? X : X; X.lowerAscii(); X.toLowerCase(); X.trim(); X.split(",")[0]; X.split(",")
    X.replace("a", "b"); X.replace("a"); X.substring(0, 1); X.join(","); X.startsWith("a")
    X.length; X.size; X.contains(1); X < "a"; X % 2
    X.matches("^a"); X.matches("(?=a)"); X.orValue(""); optional.of(X); optional.of(X).orValue(X)
    "%s".format([X]); "%d".format([X]); "%s %s".format([X]); json.marshal(X); json.unmarshal(X)
    base64.encode(X); base64.encode(bytes(X)); math.greatest(X, 1); sets.contains([X], [X])
    cel.bind(v, X, v); cel.bind(v, X, w); [X].map(v, v)[0]; [X].filter(v, v)[0]; X.map(v, v)
    X.filter(v, true); X.all(v, v != ""); X.sort(); {"a": X}.a; {"a": X}; X.merge({"a": "b"})
    X.deepMerge({}); random.seededString(4, X); random.seededString(X); X in [X]; "a" in X
    type(X) == string; true ? X : omit(); X.?a; X.?a.orValue(X); url(X).getHost(); now() + X
    quantity(X).asInteger(); X.find("a"); X.transformMap(k, v, v); lists.range(X).size()
    X.reverse(); X.indexOf("a"); hash.sha256(X); timestamp(X); X.?a.?b; uint(X)
    runtime.condition(X, "Ready").status; X.contains('a'); X && true; X and true; X // note"""
_TEXTS = """a-@; @-b; @@; @\\n; \\x20@; $@; @ ${; ${ @; @${HOME}; @ ${"${HOME}"}; @ $(HOME)
    @${}; @}; @${1}; @${"a"}; @${'}'}; @${schema.metadata.name}"""
_TESTS = """${true}; true; ${X}; ${!X}; ${X == X}; ${X != ""}; ${X > 0}; ${has(X)}; ${size(X) > 0}
    X == X; ${X} == "a"; ${X == X}\\n; ${dyn(true)}; ${optional.of(true)}; ${"true"}; ${X = 1}
    ${X == X && schema.metadata.name != ""}; ${each.metadata.name != ""}; ${X == X} ${true}"""
_LISTS = """${["a", "b"]}; ${[1, 2].map(n, string(n))}; ${lists.range(2)}; ${[X]}; ${X}; ${[]}; a
    ${schema.metadata.labels}; ${schema.metadata.finalizers}; ${schema.metadata.?finalizers}
    ${dyn(["a"])}; ${schema.metadata.labels.map(k, k).sort()}; ${schema.metadata.name.split("-")}"""
_CONDITIONS = """{type: "Up", status: "True"}; {type: "Up", status: X == X ? "True" : "False"}
    {type: "Up", status: "true"}; {"type": "Up", "status": "True"}; {type: "Up"}
    {type: "Up", status: "True", reason: "A", message: string(X)}; {type: "", status: "True"}
    {type: "Up", status: true}; {type: "Up", status: "True", note: "a"}
    {type: "Ready", status: runtime.condition(schema, "ResourcesReady").status}
    {type: "Ready", status: runtime.condition(schema, "Up").status}"""


def mutants(originals, count, seed):
    """Each is the name of a change, the name of an original, and a changed copy of it."""
    rng, names = random.Random(seed), sorted(MUTATIONS)
    for number in range(count):
        change = names[number % len(names)]
        while True:
            source = rng.choice(sorted(originals))
            rgd = renamed(originals[source], f"s{seed}n{number}")
            before = repr(rgd)
            try:
                MUTATIONS[change](_Editor(rgd, rng))
            except IndexError:  # it has nothing of that sort to change
                continue
            if repr(rgd) != before:
                yield change, source, rgd
                break


def renamed(rgd, tag):
    """A copy with a name, a group and a kind of its own."""
    rgd = copy.deepcopy(rgd)
    rgd["metadata"] = {"name": tag}
    schema = rgd["spec"]["schema"]
    schema |= {"group": f"{tag}.example.com", "kind": f"{schema['kind']}{tag}"}
    return rgd


def _slots(holder):
    """Each container and key below a value."""
    if isinstance(holder, dict | list):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            yield from _slots(holder[key])


class _Editor:
    def __init__(self, rgd, rng):
        self.rgd, self.rng, self.choice = rgd, rng, rng.choice
        self.schema, self.resources = rgd["spec"]["schema"], rgd["spec"].get("resources") or []

    def option(self, table):
        return self.choice(re.split(r"; |\n +", table))

    def value(self):
        return copy.deepcopy(self.choice(_VALUES))

    def resource(self):
        return self.choice([each for each in self.resources if "template" in each])

    def slot(self, holder, wanted=lambda value: True):
        return self.choice([(x, key) for x, key in _slots(holder) if wanted(x[key])])

    def field(self):
        return self.slot(self.schema.get("spec"), lambda value: isinstance(value, str))

    def expression(self):
        parts = [self.resources, self.schema.get("status")]
        return self.slot(parts, lambda x: isinstance(x, str) and _EXPRESSION.search(x))

    def change_cel(self, change):
        holder, key = self.expression()
        holder[key] = _EXPRESSION.sub(lambda x: f"${{{change(x[1])}}}", holder[key], count=1)

    def reference(self, root=None):
        """One that the RGD makes, or one to the metadata of a resource."""
        root = root or self.choice(["schema", self.choice(self.resources)["id"]])
        written = _REFERENCE.findall(" ".join(_EXPRESSION.findall(repr(self.rgd))))
        own = [each for each in written if each.startswith(f"{root}.")]
        fields = ("name", "labels", "generation")
        return self.choice([*own, *(f"{root}.metadata.{each}" for each in fields)])

    def typo(self, word):
        at = self.rng.randrange(len(word) or 1)
        slips = word[:at] + word[at + 1 :], f"{word}s", word[:1].swapcase() + word[1:]
        return self.choice([*slips, word.lower()])

    def misspell_key(self, holder):
        holder, key = self.choice([each for each in _slots(holder) if isinstance(each[1], str)])
        holder[self.typo(key)] = holder.pop(key)

    def rename(self, resource, id):
        old, resource["id"] = resource["id"], id
        for holder, key in _slots([self.resources, self.schema.get("status")]):
            if isinstance(holder[key], str) and "${" in holder[key]:
                holder[key] = re.sub(rf"(?<![\w.]){old}(?=\.\??[a-z])", id, holder[key])

    def add_types(self):
        port = {"name": "string | required=true", "number": "integer", "note": "[]string"}
        self.schema.setdefault("types", {}).update(Port=port, Name="string | maxLength=20")

    def add_to(self, holder, name, key, value):
        holder[name] = {**(holder[name] if isinstance(holder.get(name), dict) else {}), key: value}


def mutation(change):
    MUTATIONS[change.__name__] = change


def _unescaped(text):
    return text.replace("\\n", "\n").replace("\\x20", " ")


@mutation
def id_everywhere(it):
    it.rename(it.choice(it.resources), it.choice(_IDS.split()))


@mutation
def id_alone(it):
    it.choice(it.resources)["id"] = it.choice(["other", it.choice(it.resources)["id"]])


@mutation
def resources_moved(it):
    it.rng.shuffle(it.resources)
    if it.rng.random() < 0.5:
        it.resources.pop()


@mutation
def reference_misspelt(it):
    def change(text):
        word = it.choice([*re.finditer(r"[a-zA-Z]\w*", text)])
        return text[: word.start()] + it.typo(word[0]) + text[word.end() :]

    it.change_cel(change)


@mutation
def reference_replaced(it):
    it.change_cel(lambda _: it.reference())


@mutation
def reference_cut_or_guarded(it):
    def change(text):
        head, _, last = text.rpartition(".")
        guarded = f"{head}.?{last}"
        forms = [head, guarded, f"{guarded}.orValue({text})", f'{guarded}.orValue("")']
        return it.choice([*forms, f'{head}["{last}"]', f"{text}.name", text.replace(".", ".?")])

    it.change_cel(change)


@mutation
def cycle(it):
    target = it.choice(it.resources)["id"]
    metadata = it.resource()["template"]["metadata"]
    it.add_to(metadata, "annotations", "after", f"${{{target}.metadata.name}}")


@mutation
def cel_syntax(it):
    def change(text):
        at = it.rng.randrange(len(text) + 1)
        return text[:at] + it.choice([*"()[].,?:'\" \n+-!|", ""]) + text[at + it.choice([0, 1]) :]

    it.change_cel(change)


@mutation
def cel_function(it):
    it.change_cel(lambda text: it.option(_WRAPS).replace("X", text))


@mutation
def cel_function_in_status(it):
    text = it.option(_WRAPS).replace("X", it.reference())
    it.add_to(it.schema, "status", "added", f"${{{text}}}")


@mutation
def text_round_expression(it):
    holder, key = it.expression()
    holder[key] = _unescaped(it.option(_TEXTS)).replace("@", holder[key])


@mutation
def template_field_misspelt(it):
    it.misspell_key(it.resource()["template"])


@mutation
def template_field_removed(it):
    holder, key = it.slot(it.resource()["template"])
    del holder[key]


@mutation
def template_literal(it):
    holder, key = it.slot(it.resource()["template"])
    holder[key] = it.value()


@mutation
def template_expression(it):
    holder, key = it.slot(it.resource()["template"])
    literals = ('{"a": "b"}', '{"name": "a"}', '["a"]', "[]", "{}", "1", "true", "null")
    holder[key] = f"${{{it.choice([it.reference(), it.reference(), it.choice(literals)])}}}"


@mutation
def template_metadata(it):
    metadata = it.resource()["template"]["metadata"]
    keys = ("team", "example.com/a", "kro.run/mine", "internal.kro.run/a", "akro.run/a")
    if it.rng.random() < 0.3:
        metadata["namespace"] = "${schema.metadata.namespace}"
    else:
        it.add_to(metadata, it.choice(["labels", "annotations"]), it.choice(keys), "a")


@mutation
def template_kind(it):
    template = it.choice([x["template"] for x in it.resources if _is_built_in(x.get("template"))])
    key = it.choice(["apiVersion", "kind"])
    others = {"apiVersion": ["v1", "apps/v1", "apps/v1beta1"], "kind": ["Secret", "ConfigMap"]}
    template[key] = it.choice([it.typo(template[key]), "${schema.kind}", *others[key]])


def _is_built_in(template):
    return template and "." not in template["apiVersion"]


@mutation
def outer_shape(it):
    holder = it.choice([it.rgd["spec"], it.schema, it.choice(it.resources)])
    key = it.choice(sorted(holder))
    value = holder.pop(key)
    holder |= it.choice([{}, {it.typo(key): value}, {key: it.value()}, {key: [value]}])


@mutation
def definition(it):
    kind, group = it.schema["kind"], it.schema["group"]
    column = {"name": "A", "type": it.choice(["string", "text"]), "jsonPath": ".spec.a"}
    options = {
        "apiVersion": ["v1", "v2beta3", "1", "kro.run/v1", "v1alpha"],
        "kind": [kind.lower(), f"{kind}-x", kind.ljust(59, "x"), kind.ljust(60, "x")],
        "group": [group[:-12], f"{group}.k8s.io", f"{group}.x-k8s.io", group.upper(), f"a.{group}"],
        "scope": ["Cluster", "Cluster", "Namespaced", "cluster"],
        "shortNames": [[group[:-12]], ["A"]],
        "additionalPrinterColumns": [[column], [column | {"jsonPath": "spec.a"}], [{"name": "A"}]],
        "metadata": [{"labels": {"a": "b"}}, {"labels": {"a": "b c"}}, {"name": "a"}],
    }
    key = it.choice(sorted(options))
    it.schema[key] = it.choice(options[key])


@mutation
def field_type(it):
    holder, key = it.field()
    it.add_types()
    markers = "".join(holder[key].partition("|")[1:])
    holder[key] = f"{it.choice(_TYPES.split())} {it.choice(['', markers])}"


@mutation
def field_changed(it):
    holder, key = it.slot(it.schema.get("spec"))
    value = holder.pop(key)
    holder |= it.choice([{}, {it.typo(key): value}, {key: it.value()}, {key: value, "b": value}])


@mutation
def marker(it):
    holder, key = it.field()
    holder[key] += f"{' ' if '|' in holder[key] else ' | '}{it.option(_MARKERS)}"


@mutation
def default(it):
    holder, key = it.field()
    rest = re.sub(r'default=("[^"]*"|\S*)', "", holder[key]).rstrip(" |")
    holder[key] = f"{rest}{' ' if '|' in rest else ' | '}default={it.option(_DEFAULTS)}"


@mutation
def field_added(it):
    it.add_types()
    type_ = it.choice("string integer float object []string []Port Port Name []Name".split())  # noqa: SIM905
    markers = [it.option(_MARKERS), f"default={it.option(_DEFAULTS)}"]
    text = " ".join(it.rng.sample(markers, it.choice([1, 1, 2])))
    it.add_to(it.schema, "spec", "added", f"{type_} | {text}")


@mutation
def types_changed(it):
    it.add_types()
    types = it.schema["types"]
    holder, key = it.choice([(types, "Name"), (types["Port"], "number")])
    holder[key] = it.choice([it.choice(_TYPES.split()), f"string | {it.option(_MARKERS)}"])
    it.add_to(it.schema, "spec", "added", it.choice(["string", "Port", "[]Port", "[]Name"]))


@mutation
def ready_when(it):
    resource = it.choice(it.resources)
    reference = it.reference(it.choice([resource["id"]] * 4 + [None]))
    resource["readyWhen"] = [_unescaped(it.option(_TESTS)).replace("X", reference)]


@mutation
def include_when(it):
    test = _unescaped(it.option(_TESTS)).replace("X", it.reference())
    it.choice(it.resources)["includeWhen"] = it.choice([[test]] * 9 + [test])


@mutation
def for_each(it):
    resource, name = it.resource(), it.choice(["n"] * 8 + ["item", "my-n", it.resources[0]["id"]])
    resource["forEach"] = [{name: it.option(_LISTS).replace("X", it.reference("schema"))}]
    if it.rng.random() < 0.2:
        resource["forEach"].append({it.choice(["m", name]): it.choice(["${[n]}", '${["c"]}'])})
    metadata = resource["template"]["metadata"]
    suffix = it.choice(["-${string(N)}"] * 4 + ["-${N}", "-${string(N)}${m}", ""])
    metadata["name"] = f"{metadata.get('name')}{suffix.replace('N', name)}"
    if it.rng.random() < 0.7:
        resource["readyWhen"] = [it.choice(['${each.metadata.name != ""}', "${true}"])]
        it.schema["status"] = {"count": f"${{size({resource['id']})}}"}


@mutation
def status(it):
    one = f"${{{it.reference()}}}"
    forms = [one, f"a-{one}", {"a": {"b": one}}, [one], [{"a": one}], [one, "a"], '${"a"}']
    value = it.choice([*forms, "string", "${schema.status.a}", it.value()])
    it.add_to(it.schema, "status", it.choice(["added", "a-b", "a.b", "conditions"]), value)


@mutation
def status_conditions(it):
    def entry():
        call = f"runtime.newCondition({it.option(_CONDITIONS)})".replace("X", it.reference())
        return it.choice([f"${{{call}}}"] * 4 + [f"${{[{call}]}}", f"${{{call}.status}}"])

    it.add_to(it.schema, "status", "conditions", [entry() for _ in range(it.choice([1, 1, 2]))])


@mutation
def external_ref(it):
    resource, name = it.resource(), f"${{{it.reference('schema')}}}"
    template = resource.pop("template") if it.rng.random() < 0.9 else resource["template"]
    test = {"key": "a", "operator": "In", "values": [name]}
    selectors = [{"matchLabels": {"a": name}}, {"matchLabels": name}, {"matchExpressions": [test]}]
    forms = [{"name": name}, {"name": "a"}, {"name": "a", "namespace": "b"}, {}, {"labels": {}}]
    forms += [{"selector": each} for each in (*selectors, {}, {"a": "b"}, name)]
    metadata = it.choice([*forms, {"name": "a", "selector": {}}])
    resource["externalRef"] = {key: template[key] for key in ("apiVersion", "kind")}
    resource["externalRef"]["metadata"] = metadata
