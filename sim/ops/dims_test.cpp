#include "sim/ops/dims.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace fakenpu::ops {
namespace {

// A range, and the value that it has in one run.
struct Term {
  Dim range;
  std::int64_t value = 0;
};

// Grows random expressions over a few symbols and numbers, working each out as a range and as the kernels would.
class Expressions {
 public:
  explicit Expressions(std::uint64_t seed) : engine_(seed) {
    for (int i = 0; i < 3; ++i) {
      const std::int64_t min = below(4), span = 1 + below(6);
      terms_.push_back({symbols_.add(min, below(4) == 0 ? Dim::unbounded : min + span), min + below(span + 1)});
    }
    const std::int64_t extremes[] = {INT64_MAX, INT64_MIN, INT32_MAX, 1L << 62, 0, -1};
    for (const std::int64_t number : {below(5), below(17) - 8, extremes[below(6)]}) {
      terms_.push_back({Dim::fixed(number), number});
    }
  }

  // Nothing where the operation is undefined in this run.
  std::optional<Term> grow() {
    const auto term = combine(terms_[below(std::ssize(terms_))], terms_[below(std::ssize(terms_))]);
    // An open range stands for real sizes, so the expressions keep those small.
    const bool is_open = term && (!term->range.is_bounded() || term->range.min == INT64_MIN) && !term->range.is_fixed();
    if (term && (!is_open || (term->value > INT32_MIN && term->value < INT32_MAX))) terms_.push_back(*term);
    return term;
  }

  std::int64_t value_of(const Product& product) const {
    std::uint64_t value = product.factor;
    for (const SymbolId symbol : product.symbols) value *= symbol ? terms_[symbol.index()].value : 1;
    return static_cast<std::int64_t>(value);
  }

 private:
  std::int64_t below(std::int64_t end) { return static_cast<std::int64_t>(engine_() % end); }

  std::optional<Term> combine(const Term& a, const Term& b) {
    const std::uint64_t x = a.value, y = b.value;
    switch (below(9)) {
      case 0:
        return Term{a.range + b.range, std::int64_t(x + y)};
      case 1:
        return Term{a.range - b.range, std::int64_t(x - y)};
      case 2:
        return Term{a.range * b.range, std::int64_t(x * y)};
      case 3:
        if (b.value == 0 || (a.value == INT64_MIN && b.value == -1)) return std::nullopt;
        return Term{divide(a.range, b.range, symbols_), a.value / b.value};
      case 4:
        return Term{minimum(a.range, b.range), std::min(a.value, b.value)};
      case 5:
        return Term{maximum(a.range, b.range), std::max(a.value, b.value)};
      case 6:
        if (a.range.min < 0) return std::nullopt;
        return Term{divide_up(a.range, 3, symbols_), std::int64_t((x + 2) / 3)};
      case 7:
        if (x != y && x != 1 && y != 1) return std::nullopt;
        return Term{broadcast(a.range, b.range).value(), x == 1 ? b.value : a.value};
      default:
        if (a.range.min < 0 || b.range.min < 0 || y == 0 || x % y != 0) return std::nullopt;
        return Term{missing_factor({a.range}, {b.range}, symbols_).value(), a.value / b.value};
    }
  }

  std::mt19937_64 engine_;
  Symbols symbols_;
  std::vector<Term> terms_;  // the symbols first
};

TEST(Dims, EveryResultCoversTheValueOfARun) {
  int products = 0;
  for (std::uint64_t seed = 0; seed < 10'000; ++seed) {
    Expressions expressions(seed);
    for (int step = 0; step < 30; ++step) {
      const auto term = expressions.grow();
      if (!term) continue;
      const Dim& range = term->range;
      ASSERT_TRUE(range.contains(term->value))
          << "seed " << seed << ", step " << step << ": " << term->value << " is outside " << to_string(range);
      if (!range.product) continue;
      ASSERT_FALSE(range.is_fixed()) << "seed " << seed;
      ASSERT_EQ(expressions.value_of(*range.product), term->value) << "seed " << seed << ", step " << step;
      ++products;
    }
  }
  EXPECT_GT(products, 30'000);
}

TEST(Dims, SymbolsCancel) {
  Symbols symbols;
  const Dim n = symbols.add(1, 8), s = symbols.add(1, 128);
  EXPECT_EQ(n + n, n * Dim::fixed(2));
  EXPECT_EQ(n - n, Dim::fixed(0));
  const Dim open = symbols.add(1, Dim::unbounded);
  EXPECT_EQ(n + n - n, n);
  EXPECT_EQ(open + open - open, open);
  EXPECT_EQ(divide(n * s * Dim::fixed(768), s * Dim::fixed(768), symbols), n);
  EXPECT_EQ(missing_factor({n * s, Dim::fixed(768)}, {s, n, Dim::fixed(64)}, symbols), Dim::fixed(12));
  EXPECT_EQ(missing_factor({Dim::fixed(7)}, {Dim::fixed(2)}, symbols), std::nullopt);
}

TEST(Dims, AnOpenEndStaysOpen) {
  EXPECT_EQ(to_string(Dim{3, Dim::unbounded} - Dim::fixed(1)), "2..");
  EXPECT_EQ(to_string(divide(Dim(), Dim::fixed(2), Symbols())), "?");
  EXPECT_EQ(Dim() * Dim::fixed(0), Dim::fixed(0));
}

TEST(Dims, OverflowCouldBeAnything) {
  EXPECT_EQ(Dim::fixed(INT64_MAX) + Dim::fixed(1), any_integer);
  EXPECT_EQ((Dim{1, 4} * Dim::fixed(1L << 62)), any_integer);
  EXPECT_EQ(Dim() + Dim::fixed(INT64_MAX), any_integer);
}

TEST(Dims, BroadcastMindsZeroAndOne) {
  EXPECT_EQ(broadcast({1, 5}, Dim::fixed(3)), Dim::fixed(3));
  EXPECT_EQ(broadcast({0, 5}, Dim::fixed(0)), Dim::fixed(0));
  EXPECT_EQ(broadcast({0, 1}, {1, 9}), (Dim{0, 9}));
  EXPECT_EQ(broadcast({2, 5}, {4, 9}), (Dim{4, 5}));
  EXPECT_EQ(broadcast({2, 3}, {4, 9}), std::nullopt);
}

}  // namespace
}  // namespace fakenpu::ops
