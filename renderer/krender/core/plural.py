"""The plural that kro gives a kind, and so the name of its CRD.

kro inflects with gobuffalo/flect 1.0.3 (MIT, copyright 2019 Mark Bates), whose word lists these
are. No Python inflector agrees with it, and its slips (`octupuses`, `nobulae`) are CRD names.
"""

from __future__ import annotations


def _pairs(text: str) -> list[tuple[str, str]]:
    """`singular:plural`, or one word where they are the same."""
    return [(word.split(":")[0], word.split(":")[-1]) for word in text.split()]


# Matched as a whole word first, then as an ending, the last one listed first.
_NOUNS = _pairs("""
    aircraft beef bison blues chassis deer fish moose police salmon series sheep shrimp species
    swine trout tuna you child:children foot:feet goose:geese man:men human:humans mouse:mice
    tooth:teeth woman:women person:people adieu:adieux fabliau:fabliaux bureau:bureaus
    criterion:criteria ganglion:ganglia lexicon:lexica mitochondrion:mitochondria noumenon:noumena
    phenomenon:phenomena taxon:taxa media medium:media stadium:stadiums aquarium:aquaria
    auditorium:auditoria symposium:symposia curriculum:curriculums quota:quotas alumnus:alumni
    bacillus:bacilli cactus:cacti coccus:cocci focus:foci locus:loci nucleus:nuclei
    octopus:octupuses radius:radii syllabus:syllabi corpus:corpora genus:genera alumna:alumnae
    vertebra:vertebrae differentia:differentiae minutia:minutiae vita:vitae larva:larvae
    postcava:postcavae praecava:praecavae uva:uvae apex:apices codex:codices index:indices
    latex:latices vertex:vertices vortex:vortices appendix:appendices radix:radices helix:helices
    crisis:crises ellipsis:ellipses genesis:geneses oasis:oases thesis:theses testis:testes
    base:bases basis:bases vedalia:vedalias abuse:abuses cause:causes clause:clauses cruse:cruses
    excuse:excuses fuse:fuses house:houses misuse:misuses muse:muses pause:pauses ache:aches
    topaz:topazes buffalo:buffaloes potato:potatoes tomato:tomatoes equipment information jeans
    money news rice dwarf:dwarfs hoof:hoofs thief:thieves chive:chives hive:hives move:moves
    movie:movies cookie:cookies pretorium:pretoriums agenda:agendas formula:formulas shoe:shoes
    graffiti
""")
# Matched as a whole word only: short nouns, acronyms, and the other plurals of the nouns above.
_WORDS = _pairs("""
    ox:oxen louse:lice die:dice axis:axes alias:aliases use:uses toe:toes
    eia:eias ssh:sshs tia:tias
    beefs fishes salmons shrimps swines trouts tunas adieus bureaux ganglions lexicons
    mitochondrions stadia aquariums auditoriums symposiums curricula alumnuses cactuses focuses
    locuses nucleuses octopi radiuses corpuses apexes codexes indexes latexes vertexes vortexes
    appendixes radixes helixes buffalos dwarves hooves formulae
""")
# Tried in order, after the nouns.
_ENDINGS = _pairs("""
    tive:tives eaf:eaves oaf:oaves afe:aves arf:arves rfe:rves rf:rves lf:lves fe:ves ay:ays ey:eys
    oy:oys quy:quies uy:uys y:ies eau:eaux bula:bulae dula:bulae lula:bulae nula:bulae vula:bulae
    hedron:hedra ium:ia seum:seums eum:ea oum:oa stracum:straca dum:da elum:ela ilum:ila olum:ola
    ulum:ula llum:lla ylum:yla imum:ima ernum:erna gnum:gna brum:bra crum:cra terum:tera serum:sera
    trum:tra antum:anta atum:ata entum:enta etum:eta itum:ita otum:ota utum:uta ctum:cta ovum:ova
    trix:trices iasis:iases mesis:meses kinesis:kineses resis:reses gnosis:gnoses opsis:opses
    ysis:yses ouse:ouses lause:lauses us:uses ch:ches io:ios sh:shes ss:sses ez:ezzes iz:izzes
    tz:tzes zz:zzes ano:anos lo:los to:tos oo:oos o:oes x:xes
""")
_WHOLE = {many: many for _, many in _NOUNS + _WORDS} | dict(_NOUNS + _WORDS)
_RULES = [*reversed(_NOUNS), *_ENDINGS]
# flect mangles an acronym that ends in S into a name that the API server refuses.
_MANGLED = {"aes", "bss", "cmos", "des", "dns", "ess", "fcs", "https", "ids", "ips", "mpls", "pots"}


def plural(kind: str) -> str:
    word = kind.lower()
    if word in _WHOLE:
        return _WHOLE[word]
    if word in _MANGLED:
        return f"{word}{word.upper()}es"
    for one, many in _RULES:
        if word.endswith(many):
            return word
        if word.endswith(one):
            return word.removesuffix(one) + many
    return word if word.endswith("s") else word + "s"
