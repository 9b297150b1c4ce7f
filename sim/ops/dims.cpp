#include "sim/ops/dims.h"

#include <algorithm>

namespace fakenpu::ops {
namespace {

// An end of a range. Every finite sum or product of two int64 is smaller than `infinity`.
using End = __int128;
constexpr End infinity = End{3} << 125;

bool is_infinite(End end) { return end == infinity || end == -infinity; }
End low(const Dim& dim) { return dim.min == INT64_MIN && !dim.is_fixed() ? -infinity : dim.min; }
End high(const Dim& dim) { return dim.is_bounded() ? dim.max : infinity; }
bool is(const Dim& dim, std::int64_t value) { return dim.min == value && dim.max == value; }

// A real size beside a huge number can overflow.
bool is_risky(const Dim& a, const Dim& b) {
  const auto is_open = [](const Dim& dim) { return is_infinite(low(dim)) || is_infinite(high(dim)); };
  const auto is_huge = [](End end) { return !is_infinite(end) && (end > INT32_MAX || end < INT32_MIN); };
  return (is_open(a) || is_open(b)) && (is_huge(low(a)) || is_huge(high(a)) || is_huge(low(b)) || is_huge(high(b)));
}

End add_ends(End a, End b) { return is_infinite(a) ? a : is_infinite(b) ? b : a + b; }

End multiply_ends(End a, End b) {
  if (a == 0 || b == 0) return 0;
  if (is_infinite(a) || is_infinite(b)) return (a < 0) == (b < 0) ? infinity : -infinity;
  return a * b;
}

End divide_ends(End a, End b) { return is_infinite(b) ? 0 : is_infinite(a) ? multiply_ends(a, b) : a / b; }

Dim between(End min, End max, const std::optional<Product>& product = std::nullopt) {
  const auto overflows = [](End end) { return !is_infinite(end) && (end < INT64_MIN || end > INT64_MAX); };
  if (overflows(min) || overflows(max)) return any_integer;
  const auto narrow = [](End end) { return static_cast<std::int64_t>(std::clamp<End>(end, INT64_MIN, INT64_MAX)); };
  if (product && product->factor == 0) return Dim::fixed(0);
  return {narrow(min), narrow(max), min == max ? std::nullopt : product};
}

// A fixed number is a product of no symbols.
std::optional<Product> product_of(const Dim& dim) { return dim.is_fixed() ? Product{dim.min, {}} : dim.product; }

std::optional<Product> sum_of_products(const Dim& a, const Dim& b, int sign) {
  if (!a.product || !b.product || a.product->symbols != b.product->symbols) return std::nullopt;
  Product sum = *a.product;
  if (__builtin_add_overflow(sum.factor, End{b.product->factor} * sign, &sum.factor)) return std::nullopt;
  return sum;
}

// Multiples of the same symbols rise and fall together, so their sum is narrower than that of their ranges: 2N - N is
// N.
Dim sum_between(End min, End max, const Dim& a, const std::optional<Product>& sum) {
  const Dim wide = between(min, max, sum);
  if (!wide.product) return wide;
  const auto scaled = [&](End end) { return multiply_ends(divide_ends(end, a.product->factor), sum->factor); };
  const auto [first, last] = std::minmax({scaled(low(a)), scaled(high(a))});
  return intersect(wide, between(first, last)).value_or(wide);
}

std::optional<Product> product_of_products(const Dim& a, const Dim& b) {
  const auto left = product_of(a), right = product_of(b);
  Product product;
  if (!left || !right || __builtin_mul_overflow(left->factor, right->factor, &product.factor)) return std::nullopt;
  std::array<SymbolId, 2 * std::tuple_size_v<decltype(product.symbols)>> merged;  // "none" sorts last
  std::merge(left->symbols.begin(), left->symbols.end(), right->symbols.begin(), right->symbols.end(), merged.begin());
  if (merged[product.symbols.size()]) return std::nullopt;
  std::copy_n(merged.begin(), product.symbols.size(), product.symbols.begin());
  return product;
}

// a / b, if the symbols and the factor of b all divide those of a.
std::optional<Dim> cancel(const Dim& a, const Dim& b, const Symbols& symbols) {
  const auto top = product_of(a), bottom = product_of(b);
  if (!top || !bottom || bottom->factor <= 0 || top->factor % bottom->factor != 0) return std::nullopt;
  Dim quotient = Dim::fixed(top->factor / bottom->factor);
  std::size_t cancelled = 0;
  for (const SymbolId symbol : top->symbols) {
    if (symbol == bottom->symbols[cancelled]) {
      ++cancelled;
    } else if (symbol) {
      quotient = quotient * symbols[symbol];
    }
  }
  if (cancelled < bottom->symbols.size() && bottom->symbols[cancelled]) return std::nullopt;
  return quotient;
}

}  // namespace

Dim operator+(const Dim& a, const Dim& b) {
  if (is(a, 0)) return b;
  if (is(b, 0)) return a;
  if (is_risky(a, b)) return any_integer;
  return sum_between(add_ends(low(a), low(b)), add_ends(high(a), high(b)), a, sum_of_products(a, b, 1));
}

Dim operator-(const Dim& a, const Dim& b) {
  if (is(a, 0)) return b * Dim::fixed(-1);
  if (is(b, 0)) return a;
  if (is_risky(a, b)) return any_integer;
  return sum_between(add_ends(low(a), -high(b)), add_ends(high(a), -low(b)), a, sum_of_products(a, b, -1));
}

Dim operator*(const Dim& a, const Dim& b) {
  if (is(a, 1)) return b;
  if (is(b, 1)) return a;
  if (std::int64_t exact = 0; a.is_fixed() && b.is_fixed()) {
    return __builtin_mul_overflow(a.min, b.min, &exact) ? any_integer : Dim::fixed(exact);
  }
  if (is_risky(a, b)) return any_integer;
  const auto [min, max] = std::minmax({multiply_ends(low(a), low(b)), multiply_ends(low(a), high(b)),
                                       multiply_ends(high(a), low(b)), multiply_ends(high(a), high(b))});
  return between(min, max, product_of_products(a, b));
}

Dim divide(const Dim& a, const Dim& b, const Symbols& symbols) {
  if (is(b, 1)) return a;
  if (is(b, 0) || (b.min < 0 && b.max > 0)) return any_integer;
  const End first = b.min == 0 ? 1 : low(b), last = b.max == 0 ? -1 : high(b);
  const auto [min, max] = std::minmax(
      {divide_ends(low(a), first), divide_ends(low(a), last), divide_ends(high(a), first), divide_ends(high(a), last)});
  const Dim range = between(min, max);
  const auto exact = cancel(a, b, symbols);
  return exact ? intersect(*exact, range).value_or(range) : range;
}

Dim divide_up(const Dim& size, std::int64_t divisor, const Symbols& symbols) {
  const auto up = [&](std::int64_t end) { return end / divisor + (end % divisor != 0 ? 1 : 0); };
  const Dim range{up(size.min), size.is_bounded() ? up(size.max) : Dim::unbounded};
  const auto exact = cancel(size, Dim::fixed(divisor), symbols);
  return exact ? intersect(*exact, range).value_or(range) : range;
}

Dim minimum(const Dim& a, const Dim& b) {
  if (a.max <= b.min || same(a, b)) return a;
  return b.max <= a.min ? b : Dim{std::min(a.min, b.min), std::min(a.max, b.max)};
}

Dim maximum(const Dim& a, const Dim& b) {
  if (a.min >= b.max || same(a, b)) return a;
  return b.min >= a.max ? b : Dim{std::max(a.min, b.min), std::max(a.max, b.max)};
}

std::optional<Dim> intersect(const Dim& a, const Dim& b) {
  Dim both{std::max(a.min, b.min), std::min(a.max, b.max)};
  if (both.min > both.max) return std::nullopt;
  if (!both.is_fixed()) both.product = a.product ? a.product : b.product;
  return both;
}

std::optional<Dim> broadcast(const Dim& a, const Dim& b) {
  if (is(a, 1)) return b;
  if (is(b, 1)) return a;
  if (same(a, b) || (!a.contains(1) && !b.contains(1))) return intersect(a, b);
  if (!a.contains(1)) return a;
  return b.contains(1) ? hull(a, b) : b;
}

Dim volume(std::span<const Dim> sizes) {
  Dim total = Dim::fixed(1);
  for (const Dim& size : sizes) {
    total = total * size;
    total.min = std::max<std::int64_t>(total.min, 0);  // a tensor whose size overflows is never made
  }
  return total;
}

std::optional<Dim> missing_factor(Dims whole, Dims known, const Symbols& symbols) {
  // Striking out equal sizes first keeps the products within their few symbols.
  for (Dim& size : known) {
    if (size.max == 0) return std::nullopt;
    Dim* match = std::ranges::find_if(whole, [&](const Dim& other) { return same(size, other); });
    if (match != whole.end()) *match = size = Dim::fixed(1);
  }
  const Dim top = volume(whole), bottom = volume(known);
  if (top.is_fixed() && bottom.is_fixed() && top.min % bottom.min != 0) return std::nullopt;
  return intersect(divide(top, bottom, symbols), Dim{top.min > 0 ? 1 : 0, Dim::unbounded});
}

}  // namespace fakenpu::ops
