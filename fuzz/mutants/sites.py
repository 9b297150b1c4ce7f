"""Finds the places in C++ source where a mechanical mutant can go. It relies on the layout of clang-format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TOKEN = re.compile(
    r"""(?P<skip>//[^\n]*|/\*.*?\*/|^\#[^\n]*|\s+)
      | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])' | \d[\w.']* | \w+
      | <=> | <<= | >>= | :: | -> | \+\+ | -- | && | \|\| | << | >> | [-+*/%&|^<>=!]= | .""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
FLIPS = {"<": ["<=", ">="], "<=": ["<", ">"], ">": [">=", "<="], ">=": [">", "<"], "==": ["!="], "!=": ["=="]}
ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="}
# What ends an operand of each operator.
ENDS_OR = ASSIGNMENTS | {";", ",", "?", ":", "return", "else", "||"}
ENDS_AND = ENDS_OR | {"&&"}
HEADS = {"if", "for", "while"}
NO_STATEMENT = re.compile(
    r"(const|constexpr|static|using|return|break|continue|throw|case|default|template|struct|class|enum|namespace"
    r"|switch|do|try|catch|else|public|private|explicit|friend|FAKENPU_LET|if|for|while)\b"
    r"|[\w:]+(<[^;=]*>)?[&*]* [\w\[]"  # a declaration
)


@dataclass(frozen=True)
class Site:
    path: Path
    kind: str
    start: int
    end: int
    line: int
    original: str
    replacements: tuple[str, ...]  # an empty one drops a statement


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    end: int


class Source:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        self.tokens = [Token(m[0], m.start(), m.end()) for m in TOKEN.finditer(text) if not m["skip"]]
        self.partner: dict[int, int] = {}  # of each bracket
        self.inside: list[str] = []  # the innermost bracket around each token
        opened: list[int] = []
        for i, token in enumerate(self.tokens):
            if token.text in (")", "]", "}"):
                self.partner[i] = opened.pop()
                self.partner[self.partner[i]] = i
            self.inside.append(self.word(opened[-1]) if opened else "")
            if token.text in ("(", "[", "{"):
                opened.append(i)

    def word(self, i: int) -> str:
        return self.tokens[i].text if 0 <= i < len(self.tokens) else ""

    def spelled(self, first: int, last: int, swap: dict[int, str] | None = None) -> str:
        """On one line, and without comments."""
        gap = {i: " " * (i > first and self.tokens[i].start > self.tokens[i - 1].end) for i in range(first, last + 1)}
        return "".join(space + (swap or {}).get(i, self.word(i)) for i, space in gap.items())

    def site(self, kind: str, first: int, last: int, replacements: list[str]) -> Site:
        start, end = self.tokens[first].start, self.tokens[last].end
        line = self.text.count("\n", 0, start) + 1
        return Site(self.path, kind, start, end, line, self.spelled(first, last), tuple(replacements))

    def is_binary(self, i: int) -> bool:
        return self.text[self.tokens[i].start - 1].isspace() and self.text[self.tokens[i].end].isspace()

    def closes_head(self, i: int) -> bool:
        return self.word(i) == ")" and self.word(self.partner[i] - 1) in HEADS

    def reach(self, i: int, step: int, ends: set[str]) -> int:
        """The last token of the operand next to token i, going left (-1) or right (1)."""
        while True:
            following = i + step
            other = self.partner.get(following, following)
            if self.word(following) in ends or (other - following) * step < 0 or self.closes_head(following):
                return i
            i = other

    def is_at_compile_time(self, i: int) -> bool:
        while i > 0 and self.word(i) != ";" and (self.word(i) != "}" or self.word(i + 1) == ","):
            if self.word(i) in ("constexpr", "static_assert", "template", "enum", "case"):
                return True
            i -= 1
        return False

    def only_reserves(self, i: int) -> bool:
        line_start = self.text.rfind("\n", 0, self.tokens[i].start) + 1
        return re.compile(r" *[^ ]+\.reserve\(").match(self.text, line_start) is not None

    def comparisons(self, i: int) -> Iterator[Site]:
        if self.word(i) in FLIPS and self.is_binary(i):
            first, last = self.reach(i, -1, ENDS_AND), self.reach(i, 1, ENDS_AND)
            yield self.site("comparison", first, last, [self.spelled(first, last, {i: f}) for f in FLIPS[self.word(i)]])

    def conditions(self, i: int) -> Iterator[Site]:
        if self.word(i) in ("&&", "||") and self.is_binary(i):
            ends, neutral = (ENDS_AND, "true") if self.word(i) == "&&" else (ENDS_OR, "false")
            first = self.reach(i, -1, ends)
            if self.word(first - 1) != self.word(i):
                yield self.site("condition", first, i - 1, [neutral])
            yield self.site("condition", i + 1, self.reach(i, 1, ends), [neutral])
        if self.word(i) == "if" and self.word(i + 1) == "(":
            last = self.partner[i + 1] - 1
            first = self.reach(last + 1, -1, {";", "="})
            if self.word(first - 1) != "=":
                yield self.site("condition", first, last, ["true", "false"])

    def constants(self, i: int) -> Iterator[Site]:
        word = self.word(i)
        if self.word(i + 1) in (">", ">>") and not self.is_binary(i + 1):
            return  # the argument of a template
        if word in ("true", "false"):
            yield self.site("constant", i, i, ["false" if word == "true" else "true"])
        elif word.isdigit():
            yield self.site("constant", i, i, [str(n) for n in (int(word) - 1, int(word) + 1) if n >= 0])

    def statements(self, i: int) -> Iterator[Site]:
        begins = self.word(i - 1) in (";", "{", "}", "else") or self.closes_head(i - 1)
        if not begins or self.inside[i] != "{" or not re.match(r"\w|\+\+|--|\*", self.word(i)):
            return
        last = self.reach(i - 1, 1, {";"})
        if self.word(last + 1) != ";" or NO_STATEMENT.match(self.spelled(i, last)):
            return
        call_end = self.reach(i - 1, 1, ASSIGNMENTS | {";", "{", ":"})
        is_constructor = self.word(call_end) == ")" and self.word(call_end + 1) in ("{", ":")
        if not is_constructor:
            yield self.site("statement", i, last + 1, [""])

    def sites(self) -> Iterator[Site]:
        for i in range(1, len(self.tokens) - 1):
            for find in (self.comparisons, self.conditions, self.constants, self.statements):
                yield from (site for site in find(i) if not self.is_at_compile_time(i) and not self.only_reserves(i))


@dataclass(frozen=True)
class Definition:
    path: Path
    start: int
    end: int
    name: str
    head: str
    words: frozenset[str]


def definitions(path: Path, text: str) -> Iterator[Definition]:
    """The functions and types that begin in the first column."""
    for found in re.finditer(r"^(?!namespace|template)[\w\[][^;{]*\{(?:[^\n]*\};?$|.*?^\};?$)", text, re.M | re.S):
        head = found[0][: found[0].index("{")]
        name = re.search(r"(?:struct|class) (\w+)|(\w+)(?:::\w+)?[^\w\s]*\(", head)
        words = frozenset(re.findall(r"\w+", found[0]))
        yield Definition(path, found.start(), found.end(), name[1] or name[2] if name else "", head, words)


def used_by(roots: list[Definition], everything: list[Definition]) -> set[Definition]:
    used, pending = set(roots), list(roots)
    while pending:
        user = pending.pop()
        for other in everything:
            if other not in used and other.name in user.words:
                used.add(other)
                pending.append(other)
    return used


def kernel_code(texts: dict[Path, str]) -> set[Definition]:
    """What only kernels use. Fakes and the reference share them, so no property can see a fault there."""
    everything = [found for path, text in texts.items() for found in definitions(path, text)]
    kernels = [found for found in everything if "ComputeCall" in found.head]
    others = [found for found in everything if found not in kernels and "Builtin>" not in found.head]
    rules = [found for found in others if "InferCall" in found.head]
    return set(kernels) | used_by(kernels, others) - used_by(rules, others)


def all_sites(root: Path) -> list[Site]:
    """Those of the planner, the passes, execution, the driver interface and the shape rules."""
    texts = {
        path.relative_to(root): path.read_text()
        for folder in ("partition", "execute", "passes", "driver", "ops")
        for path in sorted((root / "sim" / folder).rglob("*.cpp"))
        if not path.stem.endswith("_test") and path.stem != "result_cache"  # which only wraps kernels
    }
    kernels = kernel_code({path: text for path, text in texts.items() if path.is_relative_to("sim/ops")})
    return [
        site
        for path, text in texts.items()
        for site in Source(path, text).sites()
        if not any(kernel.path == path and kernel.start <= site.start < kernel.end for kernel in kernels)
    ]
