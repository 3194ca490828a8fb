"""Expressions with kro's answers. The offline tests hold krender to them, the live ones kro."""

FIELDS = {
    "s": "string",
    "n": "integer",
    "f": "float",
    "b": "boolean",
    "o": "string",
    "l": "[]string",
    "ns": "[]integer",
    "fs": "[]float",
    "m": "map[string]string",
    "free": "object",
    "odd": dict.fromkeys(("a-b", "namespace", "in", "x.y", "a__b", "a b"), "string"),
    "p": "Point",
    "q": "Point",
    "ps": "[]Point",
}
TYPES = {"Point": {"x": "integer", "w": "float"}}
SPEC = {
    "s": "héllo",
    "n": -7,
    "f": 2,
    "b": True,
    "l": ["b", "a", "c"],
    "ns": [3, 1, 2],
    "fs": [1, 2.5],
    "m": {"a": "x", "b-c": "y"},
    "free": {"k": 1, "a-b": [True], "nil": None},
    "odd": {"a-b": "1", "namespace": "2", "in": "3", "x.y": "4", "a__b": "5", "a b": "6"},
    "p": {"x": 1, "w": 3},
    "ps": [{"x": 2, "w": 1}, {"x": 1}],
}
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "cases"}}
SECRET["data"] = {"k": "aMOp"}

# `S.` stands for `schema.spec.`, and `sec` is the Secret. `pod` is a Pod that is never read.
VALUES = {
    "S.n / 2": -3,
    "S.n % 2": -1,
    "7 % -2": 1,
    "-9223372036854775808": -(2**63),
    "0x1F + 1": 32,
    "5u - 2u": 3,
    "--S.n": -7,
    "S.f / 4.0": 0.5,
    "S.fs.map(x, x / 2.0)": [0.5, 1.25],
    "dyn(S.p).w / 2.0": 1.5,
    "S.ps[0].w / 2.0": 0.5,
    "string(1.0 / 0.0) + string(-1.0 / 0.0) + string(0.0 / 0.0)": "+Inf-InfNaN",
    "[1e5, 1e6, 1234567.0, 1e-4, 1e-5, 1e21, -0.0, 0.1 + 0.2].map(x, string(x))": [
        *("100000", "1e+06", "1.234567e+06", "0.0001", "1e-05", "1e+21", "-0"),
        "0.30000000000000004",
    ],
    "[int(-2.9), int('+12'), int(3u), int(uint('4'))]": [-2, 12, 3, 4],
    "[double('1e3'), double('.5'), double('0x1p4'), double(3)]": [1000, 0.5, 16, 3],
    "[bool('t'), bool('FALSE')]": [True, False],
    "dyn(1) == 1.0 && dyn(1) < 1.5 && dyn(2u) > 1 && dyn([1]) == [1.0]": True,
    "dyn(1) == true || dyn('1') == 1 || dyn(null) == 0": False,
    "S.o == 'x' && false": False,
    "1 / 0 > 0 || true": True,
    "[0, 1].exists(x, 1 / x == 1)": True,
    "[0, 2].all(x, 2 / x == 2)": False,
    "cel.bind(x, 1 / 0, 2)": 2,
    "cel.bind(x, S.n, cel.bind(x, x * 2, x + 1))": -13,
    "S.ns.all(x, x < 3.5) && 1 < 2.0": True,
    "S.b ? 1 : 1 / 0": 1,
    "'a' in S.m && 'a' in S.l && !(1 in [2]) && dyn(1.0) in [1]": True,
    "{1: 'a'}[1] + dyn({1: 'b'})[1.0] + [1, 'c'][dyn(1u)]": "abc",
    "{'a': 1, 'a': 2}": {"a": 2},
    "type(1) == type(2) && type(1) != type(1.0) && type(S.p) == type({})": True,
    # Names
    "[S.odd.a__dash__b, S.odd.namespace, S.odd.__namespace__, S.odd.__in__]": list("1223"),
    "[S.odd.x__dot__y, S.odd.a__underscores__b, dyn(S.odd)['a b']]": list("456"),
    "dyn(S.odd)['a-b'] + S.m['b-c'] + S.m.a": "1yx",
    "dyn(S.free)['a-b'][0] && S.free.k == 1 && S.free.nil == null && has(S.free.nil)": True,
    "has(S.free.k.deeper) || has(S.o) || has(S.?q.x)": False,
    "string(sec.data.k) + string(size(sec.data.k)) + base64.encode(sec.data.k)": "hé3aMOp",
    "sec.metadata.creationTimestamp > timestamp('2020-01-01T00:00:00Z')": True,
    "sec.data": {"k": "aMOp"},
    # Optionals
    "S.?o": None,
    "S.?q.x.orValue(5)": 5,
    "S.?p.x.orValue(5)": 1,
    "S.?l[7].orValue('none')": "none",
    "S.l[?-1].hasValue()": False,
    "S.?o.or(S.?s).value()": "héllo",
    "S.?s.orValue(S.o)": "héllo",
    "S.?n.optMap(v, string(v))": "-7",
    "S.?p.optFlatMap(v, v.?x)": 1,
    "['a', ?S.?o, ?S.m[?'a']]": ["a", "x"],
    "{'a': 1, ?'b': S.?q.x, ?'c': S.?p.x}": {"a": 1, "c": 1},
    "{'a': 1, ?'a': optional.none()}": {},
    "[optional.ofNonZeroValue(''), optional.ofNonZeroValue([0])]": [None, [0]],
    "[S.l.first(), S.l.last(), [].first()]": ["b", "c", None],
    "optional.unwrap([S.?o, S.?s]) + [S.?s].unwrapOpt()": ["héllo", "héllo"],
    "optional.of(1) == optional.of(1) && S.?o == optional.none()": True,
    "S.b ? null : S.p": None,
    "S.b ? S.ps[0].x : S.p.x": 2,
    "(S.b ? S.ps[0] : S.ps[1]).x": 2,
    "[S.p, S.ps[0]].map(v, v.x)": [1, 2],
    # Strings
    r"""'\a\x41\101\u00e9\U0001F600\`' + r'\n' + '''a'b''' + string(b'\xc3\xa9')""": (
        "\aAAé😀`\\na'bé"
    ),
    "[size(S.s), size(bytes(S.s)), S.s.indexOf('l'), S.s.lastIndexOf('l')]": [5, 6, 2, 3],
    "[S.s.indexOf('l', 3), S.s.indexOf('l', 9), S.s.indexOf('', 2)]": [3, -1, 2],
    "[S.s.lastIndexOf('l', 2), S.s.lastIndexOf('o', 5), S.s.lastIndexOf('')]": [2, -1, 5],
    "[S.s.charAt(1), S.s.charAt(5), S.s.substring(5), S.s.substring(1, 3)]": ["é", "", "", "él"],
    "S.s.upperAscii() + 'ÉA'.lowerAscii() + S.s.reverse()": "HéLLOÉaolléh",
    r"'\u00a0 a\u001f\n'.trim()": "a\x1f",
    "['ab'.replace('', '-'), 'aaa'.replace('a', 'b', 2), 'aa'.replace('a', 'b', -5)]": [
        *("-a-b-", "bba", "bb")
    ],
    "['a,b,'.split(','), ''.split(','), ''.split(''), 'abc'.split('', 2)]": [
        *(["a", "b", ""], [""], [], ["a", "bc"])
    ],
    "['a,b,c'.split(',', 2), 'a,b'.split(',', 0), 'a,b'.split(',', -3)]": [
        *(["a", "b,c"], [], ["a", "b"])
    ],
    "S.l.join() + S.l.join('-') + [].join()": "bacb-a-c",
    r"""strings.quote("a\"\n\\é")""": '"a\\"\\n\\\\é"',
    r"'\uffff' < '\U00010000' && 'Z' < 'a' && false < true && b'a' < b'b'": True,
    "'%s %s %s %s'.format([1e21, 2.0, null, [1, 'a', {'k': 1.5, 'a': true}]])": (
        "1000000000000000000000 2 null [1, a, {a: true, k: 1.5}]"
    ),
    "'%d %.2f %f %e %.0f %%'.format([-3, 2.675, 1, 1052.0, 2.5])": (
        "-3 2.67 1.000000 1.052000e+03 2 %"
    ),
    "'%x %X %x %b %b %o %d'.format([-255, 'hé', b'a', 5, true, 8, 1.5])": (
        "-ff 68C3A9 61 101 1 10 1.5"
    ),
    "'%s %s %s'.format([duration('90s'), timestamp('2024-01-01T01:00:00+01:00'), type(1)])": (
        "90s 2024-01-01T00:00:00Z int"
    ),
    "('%s' + '').format([1, 2])": "1",
    "[string(base64.decode('aMOp')), string(base64.decode('YQ'))]": ["hé", "a"],
    # Regular expressions
    r"['a\n'.matches('a$'), 'a\n'.matches('(?m)a$'), 'é'.matches('^\\w$')]": [False, True, False],
    r"['É'.matches('(?i)é'), 'aB'.matches('a(?i)b'), 'é'.matches('^\\p{Ll}$')]": [True] * 3,
    r"['a1'.matches('^[[:alpha:]][^\\D]\\z'), 'a.'.matches('\\Qa.\\E'), matches('{}', '{}')]": (
        [True] * 3
    ),
    r"['a]'.matches('^[]a]+$'), 'a-'.matches('^[a\\-z]+$'), 'a{,2}'.matches('^a{,2}$')]": (
        [True] * 3
    ),
    "['a12b3'.find('[0-9]+'), 'a'.find('x'), 'aaa'.find('(?U)a+')]": ["12", "", "a"],
    "['a12b3'.findAll('[0-9]+'), 'a12b3'.findAll('[0-9]', 2), 'baac'.findAll('a*')]": [
        *(["12", "3"], ["1", "2"], ["", "aa", ""])
    ],
    # Lists and maps
    "S.ns.filter(x, x > 1) + S.ns.map(x, x < 3, x * 10)": [3, 2, 10, 20],
    "[S.ns.exists_one(x, x > 2), S.ns.exists_one(x, x > 1), S.ns.existsOne(i, x, i == x)]": [
        *(True, False, False)
    ],
    "S.l.all(i, x, S.l[i] == x) && S.m.exists(k, v, v == 'y')": True,
    "S.l.transformList(i, x, i > 0, x + string(i))": ["a1", "c2"],
    "S.m.transformMap(k, v, k + v)": {"a": "ax", "b-c": "b-cy"},
    "S.l.transformMapEntry(i, x, i < 2, {x: i})": {"b": 0, "a": 1},
    "S.m.map(k, k).sort()": ["a", "b-c"],
    "S.ps.sortBy(v, v.x).map(v, v.x)": [1, 2],
    "[S.ns.sort(), S.ns.reverse(), S.ns.slice(1, 3), lists.range(2)]": [
        *([1, 2, 3], [2, 1, 3], [1, 2], [0, 1])
    ],
    "[[[1], [2, [3]]].flatten(), [1, [2, [3]]].flatten(2), [1, 1.0, 'a', 'a'].distinct()]": [
        *([1, 2, [3]], [1, 2, 3], [1, "a"])
    ],
    "[S.ns.sum(), S.ns.min(), S.ns.max(), S.ns.indexOf(2), [1, 1].lastIndexOf(1)]": [6, 1, 3, 2, 1],
    "S.fs.sum() + S.fs.min()": 4.5,
    "S.fs.filter(x, false).sum() + 0.5": 0.5,
    "S.ns.isSorted() || !['a', 'a'].isSorted()": False,
    "[lists.setAtIndex(S.ns, 0, 9), lists.insertAtIndex(S.ns, 3, 9)]": [[9, 1, 2], [3, 1, 2, 9]],
    "lists.removeAtIndex(S.l, 1)": ["b", "c"],
    "S.m.merge({'a': 'z', 'n': ''})": {"a": "z", "b-c": "y", "n": ""},
    # Time
    "[duration('1h30m'), duration('1.5s'), duration('2ms'), duration('0'), duration('-61s')]": [
        *("1h30m0s", "1.5s", "2ms", "0s", "-1m1s")
    ],
    "string(duration('1h1ms')) + string(duration('90m').getHours())": "3600.001s1",
    "string(timestamp('2024-02-28T23:00:00.50+02:00') + duration('24h'))": (
        "2024-02-29T23:00:00.5+02:00"
    ),
    "[timestamp('2024-02-28T23:00:00.5+02:00'), timestamp(86400) - timestamp(0)]": [
        *("2024-02-28T21:00:00Z", "24h0m0s")
    ],
    "cel.bind(t, timestamp('2024-03-03T01:02:03.004Z'), [t.getFullYear(), t.getMonth(), "
    "t.getDate(), t.getDayOfMonth(), t.getDayOfWeek(), t.getDayOfYear(), t.getHours('-02:00'), "
    "t.getMinutes(), t.getSeconds(), t.getMilliseconds(), int(t)])": [
        *(2024, 2, 3, 2, 0, 62, 23, 2, 3, 4, 1709427723)
    ],
    # kro's own
    "random.seededString(20, 'seed')": "qakd42wvqakd42wvqakd",
    "[random.seededInt(0, 100, 'seed'), random.seededInt(-5, 5, S.s)]": [42, 2],
    "'%x %x'.format([hash.fnv64a('a'), hash.md5('a')])": (
        "af63dc4c8601ec8c 0cc175b9c0f1b6a831c399e269772661"
    ),
    "base64.encode(hash.sha256(''))": "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=",
    r"json.marshal({'b': [1.0, 1e21, 1e-7, b'a'], 'a': '<é&\u2028\b\u007f\u0001'})": (
        '{"a":"\\u003cé\\u0026\\u2028\\b\x7f\\u0001","b":[1,1e+21,1e-7,"YQ=="]}'
    ),
    """json.unmarshal('{"a": [3, null]}').a[0] / 2.0""": 1.5,
    # Kubernetes' own
    "['1Gi', '2k', '1e3', '1.5k', '-3'].map(x, quantity(x).asInteger())": [
        *(2**30, 2000, 1000, 1500, -3)
    ],
    "['1000m', '1.0', '1.5Gi', '100Ti', '1Pi', '1E'].map(x, quantity(x).isInteger())": [
        *(False, False, False, False, False, True)
    ],
    "['', '1 Gi', '1gi', '.5', '5.', '+1', '1K', '1Mi'].map(x, isQuantity(x))": [
        *(False, False, False, True, True, True, False, True)
    ],
    "['500m', '1.5Gi', '300m'].map(x, quantity(x).asApproximateFloat())": [0.5, 1610612736, 0.3],
    "quantity('1Ki').add(quantity('1k')).sub(24).asInteger()": 2000,
    "[quantity('1').compareTo(quantity('1000m')), sign(quantity('-1n'))]": [0, -1],
    "quantity('1Gi').isGreaterThan(quantity('1G')) && quantity('1') == quantity('1000m')": True,
    "cel.bind(u, url('HTTPS://me@[::1]:80/a b/é%2F?k=1&k=&x+y=%20#f'), [u.getScheme(), "
    "u.getHost(), u.getHostname(), u.getPort(), u.getEscapedPath(), u.getQuery()])": [
        *("https", "[::1]:80", "::1", "80", "/a%20b/%C3%A9/", {"k": ["1", ""], "x y": [" "]})
    ],
    "[url('/a%2Fb').getEscapedPath(), url('http://A.b').getHost()]": ["/a%2Fb", "A.b"],
    "['a.b', '/p', 'mailto:a', 'http://a b', 'http://a:x', 'http://a/%z', ''].map(x, isURL(x))": [
        *(False, True, True, False, False, False, False)
    ],
    "['1.2.3.4', '01.2.3.4', '::ffff:1.2.3.4', 'fe80::1%a', '::1', '1.2'].map(x, isIP(x))": [
        *(True, False, False, False, True, False)
    ],
    "[string(ip('2001:DB8:0:0::1')), ip('::').family(), ip.isCanonical('2001:DB8::1')]": [
        *("2001:db8::1", 6, False)
    ],
    "['10.0.0.1', '127.0.0.1', '169.254.0.1', '224.0.0.1', 'ff02::1', '::'].map(x, cel.bind(a, "
    "ip(x), [a.isGlobalUnicast(), a.isLoopback(), a.isLinkLocalUnicast(), "
    "a.isLinkLocalMulticast(), a.isUnspecified()].indexOf(true)))": [0, 1, 2, 3, 3, 4],
    "cel.bind(c, cidr('10.1.2.3/16'), [string(c), string(c.masked()), string(c.ip()), "
    "c.prefixLength(), c.containsIP('10.1.9.9'), c.containsIP(ip('::1')), "
    "c.containsCIDR('10.1.0.0/24'), c.containsCIDR(cidr('10.0.0.0/8'))])": [
        *("10.1.2.3/16", "10.1.0.0/16", "10.1.2.3", 16, True, False, True, False)
    ],
    "['1.2.3.4/33', '1.2.3.4', '1.2.3.4/08', '::/0'].map(x, isCIDR(x))": [False] * 3 + [True],
    "['1.2.3', 'v1.2.3', '1.2', '01.2.3', '1.2.3-a.01', '1.2.3-a+b'].map(x, isSemver(x))": [
        *(True, False, False, False, False, True)
    ],
    "['1.0.0-a', '1.0.0-2', '1.0.0-10.x', '1.0.0+b'].map(x, semver(x).compareTo(semver("
    "'1.0.0-10')))": [1, -1, 1, 1],
    "[semver('1.2.3').major(), semver('1.2.3').minor(), semver('1.2.3').patch()]": [1, 2, 3],
    "semver('1.9.0').isLessThan(semver('1.10.0'))": True,
}

VALUES_SINCE_0_9_4 = {
    "{'a': {'x': 1}, 'l': [1]}.deepMerge({'a': {'y': 2}, 'l': []})": {
        "a": {"x": 1, "y": 2},
        "l": [],
    },
    "json.encode({'b': [1, 2.5, 9007199254740993], 'a': duration('1m')})": (
        '{"a":"60s","b":[1,2.5,"9007199254740993"]}'
    ),
}

# kro waits for these.
MISSING = [
    "S.o",
    "S.q.x",
    "S.l[3]",
    "S.l[-1]",
    "[1][2]",
    "S.m['zz']",
    "S.free.k.deeper",
    "S.free.nil.deeper",
    "has(S.q.x)",
    "S.q.?x",
    "S.ps.map(v, v.w)",
    "S.o == 'x' && true",
    "S.o == 'x' || 1 / 0 > 0",
]

ERRORS = [
    "9223372036854775807 + 1",
    "-9223372036854775808 / -1",
    "-9223372036854775808 % -1",
    "-(-9223372036854775808)",
    "1u - 2u",
    "1 / 0",
    "1 % 0",
    "1 / 0 > 0 || S.o == 'x'",
    "int(1e19)",
    "int(' 1')",
    "int('1_0')",
    "int('1.0')",
    "double('1e999')",
    "double(' 1')",
    "bool('yes')",
    "string(null)",
    r"string(b'\xff')",
    "dyn(1) + 1.0",
    "'a' + dyn(1)",
    "dyn('a') < 1",
    "dyn(1) ? 1 : 2",
    "S.?o.value()",
    "S.s.substring(6)",
    "S.s.substring(2, 1)",
    "S.s.charAt(6)",
    "S.s.indexOf('l', -1)",
    "dyn([1]).join()",
    "('%d' + '').format(['a'])",
    "('%s%s' + '').format(['a'])",
    "base64.decode('a')",
    "S.s.matches('(?=a)' + '')",
    r"S.s.matches('(a)\\1' + '')",
    "S.s.matches('a**' + '')",
    "S.ns.slice(2, 4)",
    "dyn([1, 'a']).sort()",
    "S.ns.filter(x, false).max()",
    "[0, 1].exists_one(x, 1 / x == 1)",
    "S.l.transformMapEntry(i, x, {'k': x})",
    "lists.setAtIndex(S.ns, 3, 0)",
    "lists.removeAtIndex(S.ns, -1)",
    "duration('1d')",
    "timestamp('2024-02-30T00:00:00Z')",
    "random.seededInt(1, 1, 'a')",
    "random.seededString(0, 'a')",
    "json.unmarshal('NaN')",
    "json.marshal({1: 2})",
    "quantity('1x')",
    "quantity('1.5').asInteger()",
    "quantity('1')",
    "url('a.b').getHost()",
    "ip('1.2.3').family()",
    "cidr('1.2.3.4').prefixLength()",
    "semver('1').major()",
]

ILL_TYPED = [
    "1 + 1.0",
    "1 == 1.0",
    "1.0 % 2.0",
    "-1u + 1",
    "'a' + 1",
    "!1",
    "1 && true",
    "1 ? 2 : 3",
    "S.b ? 'a' : null",
    "S.b ? S.l : null",
    "S.b ? 1 : 'a'",
    "S.b ? S.l : S.ns",
    "S.b ? S.p : S.q",
    "S.b ? sec.metadata : pod.metadata",
    "S.p == S.q",
    "S.b ? S.p : {'x': 1}",
    "S.s == null",
    "S.?s + 'a'",
    "S.?s == 'a'",
    "S.?s.orValue(1)",
    "S.s.orValue('a')",
    "S.s.optMap(v, v)",
    "S.?s.optFlatMap(v, v)",
    "[?S.s]",
    "{?'k': S.s}",
    "S.p['x']",
    "S.free['k']",
    "S.l['a']",
    "S.m[0]",
    "S.s[0]",
    "1 in S.l",
    "'a' in S.s",
    "size(S.p)",
    "S.p.map(k, k)",
    "S.?l.map(x, x)",
    "S.l.filter(x, x)",
    "S.l.all(x, 1)",
    "S.l.map(x, 1, x)",
    "S.l.transformMapEntry(i, x, x)",
    "[].map(v, [v - v, S.l[v]])",
    "S.ps.sort()",
    "S.ps.sortBy(v, v)",
    "S.ns.join()",
    "S.l.sum()",
    "S.ns.flatten()",
    "S.m.merge({'a': 1})",
    "S.p.merge({})",
    "string(S.l)",
    "base64.encode('a')",
    "sec.data.k + 'a'",
    "S.s.startsWith()",
    "startsWith(S.s, 'a')",
    "quantity('1').sign()",
    "semver('v1', true)",
]

REFUSED = {
    "1 < 2.0": "CEL_TYPE",
    "S.nmae": "CEL_UNKNOWN_FIELD",
    "S.s.length": "CEL_UNKNOWN_FIELD",
    "schema.status": "CEL_UNKNOWN_FIELD",
    "pod.spec.volumes[0].emptyDir.sizeLimit": "CEL_UNKNOWN_FIELD",
    "nobody.x": "CEL_UNKNOWN_NAME",
    "type(1) == int": "CEL_UNKNOWN_NAME",
    "S.ns.existsOne(x, true)": "CEL_UNKNOWN_FUNCTION",
    "len(S.l)": "CEL_UNKNOWN_FUNCTION",
    "math.greatest(1, 2)": "CEL_UNKNOWN_FUNCTION",
    "sets.contains([1], [1])": "CEL_UNKNOWN_FUNCTION",
    "'%d'.format(['a'])": "CEL_ARGUMENT",
    "'%s'.format([1, 2])": "CEL_ARGUMENT",
    "'%d'.format([true])": "CEL_ARGUMENT",
    "'%s'.format([S.?o])": "CEL_ARGUMENT",
    "'%s'.format([S.p])": "CEL_ARGUMENT",
    "'%q'.format([1])": "CEL_ARGUMENT",
    "S.s.find('(')": "CEL_ARGUMENT",
    "has(sec)": "CEL_SYNTAX",
    "has(S.m['a'])": "CEL_SYNTAX",
    "has(S.?o)": "CEL_SYNTAX",
    "S.odd.in": "CEL_SYNTAX",
    "S.l.map(if, 1)": "CEL_SYNTAX",
    "S.l.all(x, x, true)": "CEL_SYNTAX",
    "size(S.l,)": "CEL_SYNTAX",
    "9223372036854775808": "CEL_SYNTAX",
    r"'\ud83d\ude00'": "CEL_SYNTAX",
    r"'\d'": "CEL_SYNTAX",
    "'a\nb'": "CEL_SYNTAX",
    "true ? true ? 1 : 2 : 3": "CEL_SYNTAX",
}


def written(case):
    return case.replace("S.", "schema.spec.")
