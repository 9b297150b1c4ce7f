#include "drivers_fake/profile/condition.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "drivers_fake/profile/terms.h"
#include "support/yaml/node.h"

namespace fakenpu {
namespace {

constexpr int nesting_max = 64;

Terms truth(bool holds) { return {Term(holds ? 1.0 : 0.0)}; }

bool is_true(const Terms& terms) {
  return std::ranges::all_of(terms, [](const Term& term) { return std::abs(number_in(term)) > 0; });
}

bool is_known(const Term& term) { return std::holds_alternative<std::string>(term) || !std::isnan(number_in(term)); }

bool are_equal(const Term& a, const Term& b) { return a == b || same_number(number_in(a), number_in(b)); }

// Comparisons give 1 or 0, and never hold for a number that is not known.
double calculate(const Term& left, std::string_view sign, const Term& right) {
  const double a = number_in(left);
  const double b = number_in(right);
  if (sign == "==") return are_equal(left, right);
  if (sign == "!=") return is_known(left) && is_known(right) && !are_equal(left, right);
  if (sign == "<=") return a < b || same_number(a, b);
  if (sign == ">=") return a > b || same_number(a, b);
  if (sign == "<") return a < b && !same_number(a, b);
  if (sign == ">") return a > b && !same_number(a, b);
  if (sign == "+") return a + b;
  if (sign == "-") return a - b;
  if (sign == "*") return a * b;
  return sign == "/" ? a / b : std::fmod(a, b);
}

// Element by element. A list of one pairs with every element, and nothing pairs with an empty list.
Terms calculate_all(const Terms& left, std::string_view sign, const Terms& right) {
  if (left.empty() || right.empty()) return {};
  if (left.size() != right.size() && left.size() != 1 && right.size() != 1) return {Term(std::nan(""))};
  Terms results;
  for (std::size_t i = 0; i < std::max(left.size(), right.size()); ++i) {
    results.emplace_back(calculate(left[i % left.size()], sign, right[i % right.size()]));
  }
  return results;
}

// Works a condition out while it reads it. Each method is one level of precedence, from the loosest.
// After a mistake the rest of the text is dropped, which ends every loop.
class Evaluator {
 public:
  Evaluator(std::string_view text, std::string_view op, const NodeView* view) : rest_(text), op_(op), view_(view) {}

  Result<bool> run() {
    const Terms terms = disjunction();
    if (!ahead().empty()) expected("an operator or the end");
    if (mistake_) return std::unexpected(Error{Status::invalid_input, *mistake_});
    return is_true(terms);
  }

 private:
  Terms disjunction() {
    Terms left = conjunction();
    while (take("or")) left = truth(is_true(conjunction()) || is_true(left));
    return left;
  }

  Terms conjunction() {
    Terms left = negation();
    while (take("and")) left = truth(is_true(negation()) && is_true(left));
    return left;
  }

  Terms negation() { return take("not") ? truth(!is_true(nested(&Evaluator::negation))) : comparison(); }

  Terms comparison() {
    Terms left = sum();
    if (take("in")) {
      const Terms allowed = sum();
      return truth(std::ranges::all_of(left, [&](const Term& term) {
        return std::ranges::any_of(allowed, [&](const Term& other) { return are_equal(term, other); });
      }));
    }
    const std::string_view sign = take_any({"==", "!=", "<=", ">=", "<", ">"});
    if (sign.empty()) return left;
    return calculate_all(left, sign, sum());
  }

  Terms sum() {
    Terms left = product();
    for (std::string_view sign; !(sign = take_any({"+", "-"})).empty();) left = calculate_all(left, sign, product());
    return left;
  }

  Terms product() {
    Terms left = factor();
    for (std::string_view sign; !(sign = take_any({"*", "/", "%"})).empty();)
      left = calculate_all(left, sign, factor());
    return left;
  }

  Terms factor() {
    if (take("-")) return calculate_all({Term(0.0)}, "-", nested(&Evaluator::factor));
    Terms terms = primary();
    while (take("[")) terms = subscript(terms);
    return terms;
  }

  // As in Python, but an index past the end gives the empty list.
  Terms subscript(const Terms& terms) {
    const auto size = static_cast<double>(terms.size());
    const auto position = [&] {
      const Terms index = nested(&Evaluator::sum);
      const double number = index.size() == 1 && !std::isnan(number_in(index[0])) ? number_in(index[0]) : size;
      return number < 0 ? number + size : number;
    };
    const double first = ahead().starts_with(':') ? 0 : position();
    const double last = !take(":") ? first + 1 : ahead().starts_with(']') ? size : position();
    close("]");
    const auto at = [&](double index) {
      return terms.begin() + static_cast<std::ptrdiff_t>(std::clamp(index, 0.0, size));
    };
    return {at(first), at(std::max(first, last))};
  }

  Terms primary() {
    if (take("(")) return in_brackets();
    if (take("[")) return list();
    if (take("'")) return quoted();
    if (ahead().empty() || !is_in_name(rest_[0])) return expected("a number, a name or a bracket");
    if (std::isdigit(static_cast<unsigned char>(rest_[0])) != 0) return number();
    const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, is_in_name));
    rest_.remove_prefix(name.size());
    Result<Terms> terms = take("(") ? apply_function(name, in_brackets()) : look_up(name, op_, view_);
    return terms ? *std::move(terms) : stop(terms.error().message);
  }

  Terms in_brackets() {
    Terms terms = nested(&Evaluator::disjunction);
    close(")");
    return terms;
  }

  Terms list() {
    Terms terms = nested(&Evaluator::sum);
    while (take(",")) terms.append_range(nested(&Evaluator::sum));
    close("]");
    return terms;
  }

  Terms quoted() {
    const std::string text(rest_.substr(0, rest_.find('\'')));
    rest_.remove_prefix(text.size());
    close("'");
    return {Term(text)};
  }

  Terms number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc()) return expected("a number");
    rest_ = {end, rest_.end()};
    return {Term(value)};
  }

  Terms nested(Terms (Evaluator::*level)()) {
    if (depth_ == nesting_max) return stop(fmt::format("past the limit of {} levels of nesting", nesting_max));
    ++depth_;
    Terms terms = (this->*level)();
    --depth_;
    return terms;
  }

  static bool is_in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; }

  std::string_view ahead() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_;
  }

  bool take(std::string_view token) {
    if (!ahead().starts_with(token)) return false;
    if (is_in_name(token[0]) && rest_.size() > token.size() && is_in_name(rest_[token.size()])) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view take_any(std::initializer_list<std::string_view> tokens) {
    for (const std::string_view token : tokens) {
      if (take(token)) return token;
    }
    return {};
  }

  void close(std::string_view token) {
    if (!take(token)) expected(token);
  }

  Terms expected(std::string_view what) {
    return stop(fmt::format("expected {} at {}", what, ahead().empty() ? "the end" : yaml::cited(rest_)));
  }

  Terms stop(const std::string& mistake) {
    if (!mistake_) mistake_ = mistake;
    rest_ = {};
    return {};
  }

  std::string_view rest_;
  std::string_view op_;
  const NodeView* view_;
  int depth_ = 0;
  std::optional<std::string> mistake_;
};

}  // namespace

std::optional<std::string> mistake_in_condition(std::string_view condition, std::string_view op) {
  const Result<bool> result = Evaluator(condition, op, nullptr).run();
  if (result) return std::nullopt;
  return fmt::format("in the condition {}: {}", yaml::cited(condition), result.error().message);
}

bool condition_holds(std::string_view condition, const NodeView& view) {
  return Evaluator(condition, view.node.op, &view).run().value_or(false);
}

}  // namespace fakenpu
