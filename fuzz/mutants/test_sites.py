from pathlib import Path

from mechanical import SWITCH, Mutant, with_mutants
from sites import Source, all_sites, kernel_code

TEXT = """int f(const std::vector<int>& v, std::array<int, 2> pair) {
  constexpr int most = 4;
  int sum = 0;  // a < b
  if (v.size() < most && !v.empty()) sum += g("x > 1");
  if (const auto* found = find(v)) note(*found);
  seen.reserve(8);
  return sum;
}
"""


def sites_of(text):
    return list(Source(Path("f.cpp"), text).sites())


def test_finds_each_kind_and_nothing_in_comments_strings_or_types():
    assert {(site.original, site.replacements) for site in sites_of(TEXT)} == {
        ("0", ("1",)),
        ("v.size() < most && !v.empty()", ("true", "false")),
        ("v.size() < most", ("v.size() <= most", "v.size() >= most")),
        ("v.size() < most", ("true",)),
        ("!v.empty()", ("true",)),
        ('sum += g("x > 1");', ("",)),
        ("note(*found);", ("",)),
    }


def test_mutants_nest_and_keep_their_lines():
    text = "void f() {\n  x = a < 1;\n}\n"
    mutants = [Mutant(number, site, site.replacements[0]) for number, site in enumerate(sites_of(text), 1)]
    assert with_mutants(text, mutants).removeprefix(SWITCH).splitlines()[1] == (
        "  { if (!mutant_is(1)) x = (mutant_is(2) ? static_cast<bool>(a <= 1) : "
        "static_cast<bool>(a < (mutant_is(3) ? (0) : (1)))); }"
    )


def test_leaves_out_what_only_kernels_use():
    text = """int shared() { return 1; }
int rows() { return 2; }
Result<> a_rule(const InferCall& call) {
  return shared();
}
Result<> a_kernel(const ComputeCall& call) {
  return shared() + rows();
}
"""
    assert {found.name for found in kernel_code({Path("a.cpp"): text})} == {"rows", "a_kernel"}


def test_every_folder_has_sites():
    folders = {site.path.parts[1] for site in all_sites(Path(__file__).resolve().parents[2])}
    assert folders == {"partition", "execute", "passes", "driver", "ops"}
