#include "fuzz/rounding/bounds.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "fuzz/rounding/allowed.h"

namespace fakenpu::rounding {
namespace {

// A wrong output costs every sample, so a large model gets fewer.
std::size_t affordable_samples(const Reference& reference) {
  std::size_t elements = 1;
  for (const Tensor& value : reference.values) elements += value.size();
  for (const auto& earlier : reference.earlier_values) elements += earlier.second.size();
  return std::clamp<std::size_t>((std::size_t{1} << 27) / elements, 16, 64);
}

void append_numbers(const Tensor& tensor, std::vector<double>& numbers) {
  for (const std::int64_t size : tensor.shape()) numbers.push_back(static_cast<double>(size));
  for (const Tensor& item : tensor.items()) append_numbers(item, numbers);
  // Digests are scaled down, so that strings do not dwarf the numbers beside them.
  for (std::size_t i = 0; i < tensor.strings().size(); ++i) numbers.push_back(tensor.number(i) / 0x1p63);
  for (std::size_t i = 0; !is_host_only(tensor.dtype()) && i < tensor.size(); ++i) numbers.push_back(tensor.number(i));
}

// A container is bounded as one list of the sizes and the elements of its items.
Tensor flattened(const Tensor& tensor) {
  if (!is_container(tensor.dtype())) return tensor;
  std::vector<double> numbers;
  append_numbers(tensor, numbers);
  return Tensor::of_numbers(DType::float64, {std::ssize(numbers)}, numbers);
}

}  // namespace

// What one output was in the reference and in the samples so far.
class OutputBounds::Candidates {
 public:
  // Elements come from those that have this shape.
  Candidates(const OutputBounds& bounds, std::size_t output, const Shape& shape) : shape_(shape) {
    const Tensor& expected = bounds.expected_[output];
    const Tensor& centre = bounds.centres_[output];
    add(centre ? centre : expected, false);
    // The reference computes narrow floats in their own type, so it may have overflowed.
    if (centre && centre != expected) add(expected, true);
    for (const Sample& sample : bounds.samples_) {
      add(sample.outputs[output], sample.left_range);
      sampled_ |= static_cast<bool>(sample.outputs[output]);
    }
  }

  Allowed allowed(std::size_t element) {
    numbers_.clear();
    for (const Tensor* tensor : ordinary_) numbers_.push_back(number_at(*tensor, element));
    for (const Tensor* tensor : out_of_range_) numbers_.push_back(number_at(*tensor, element));
    return {std::span(numbers_).first(ordinary_.size()), std::span(numbers_).subspan(ordinary_.size())};
  }

  bool explain(const Tensor& actual, std::size_t element) {
    const Allowed values = allowed(element);
    if (is_float(actual.dtype()) || values.width() > 0) return values.contains(number_at(actual, element));
    // A double cannot tell large integers apart.
    const auto is_same = [&](const Tensor* tensor) { return tensor->integer(element) == actual.integer(element); };
    return std::ranges::any_of(ordinary_, is_same) || std::ranges::any_of(out_of_range_, is_same);
  }

  // Where levels change by chance, some of many elements change more in a run than in any of their own samples. They
  // must be few, and no farther off than other elements are in the samples.
  bool explain_as_strays(const Tensor& actual, std::span<const std::size_t> elements) const {
    constexpr std::size_t elements_per_stray = 64;
    if (ordinary_.empty() || elements.size() > actual.size() / elements_per_stray) return false;
    const auto distance = [&](const Tensor& tensor, std::size_t i) {
      return std::abs(number_at(tensor, i) - number_at(*ordinary_[0], i));
    };
    double farthest = 0;
    for (const Tensor* sample : ordinary_) {
      for (std::size_t i = 0; i < actual.size(); ++i) {
        if (const double moved = distance(*sample, i); std::isfinite(moved)) farthest = std::max(farthest, moved);
      }
    }
    return std::ranges::all_of(elements, [&](std::size_t i) { return distance(actual, i) <= 1.5 * farthest; });
  }

  // Whether at least half of the elements are held closer than their own size, or than the output's usual size.
  bool say_something(const Tensor& actual) {
    const double usual = mean_magnitude(actual);
    std::size_t held = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const Allowed values = allowed(i);
      const bool is_free = actual.dtype() == DType::boolean
                               ? values.contains(0) && values.contains(1)
                               : values.width() > std::max(usual, std::abs(number_at(actual, i)));
      held += is_free || std::isinf(values.width()) ? 0 : 1;
    }
    return 2 * held >= actual.size();
  }

  bool have_the_shape() const { return !ordinary_.empty() || !out_of_range_.empty(); }

  bool allow_the_shape() const {
    for (std::size_t axis = 0; !have_the_shape() && axis < shape_.size(); ++axis) {
      std::vector<double> sizes;
      for (const Shape& shape : shapes_) {
        if (shape.size() == shape_.size()) sizes.push_back(static_cast<double>(shape[axis]));
      }
      if (!Allowed(sizes, {}).contains(static_cast<double>(shape_[axis]))) return false;
    }
    return have_the_shape() || !shape_.empty();
  }

  // If several elements at an edge decide the shape, no sample need have selected the same ones as the runtime.
  bool cover_all_outcomes() const { return sampled_ && shapes_.size() <= 2; }

  // Then they may all be of those that round to a coarse grid, which do not show how far a float can stray.
  bool are_few_of(std::size_t samples) const { return shapes_.size() > 1 && 4 * ordinary_.size() <= samples; }

 private:
  void add(const Tensor& tensor, bool left_range) {
    if (!tensor) return;
    if (!std::ranges::contains(shapes_, tensor.shape())) shapes_.push_back(tensor.shape());
    if (tensor.shape() == shape_) (left_range ? out_of_range_ : ordinary_).push_back(&tensor);
  }

  Shape shape_;
  std::vector<Shape> shapes_;
  std::vector<const Tensor*> ordinary_;
  std::vector<const Tensor*> out_of_range_;
  std::vector<double> numbers_;
  bool sampled_ = false;
};

OutputBounds::OutputBounds(const Scenario& scenario, std::size_t run, const Reference& reference,
                           const Operators& operators, Precisions precisions)
    : sampler_(scenario, run, reference, operators, std::move(precisions)),
      samples_max_(affordable_samples(reference)) {
  for (const ValueId output : scenario.model.main().outputs) {
    expected_.push_back(flattened(reference.values[output]));
    centres_.push_back(flattened(sampler_.centre().values[output]));
  }
  draw_more();
}

bool OutputBounds::draw_more() {
  const std::size_t before = samples_.size();
  while (samples_.size() < std::min(std::max<std::size_t>(2 * before, 2), samples_max_)) {
    samples_.push_back(sampler_.draw(samples_.size()));
    for (Tensor& output : samples_.back().outputs) output = flattened(output);
    if (!samples_[0].rounds) samples_max_ = 1;
  }
  return samples_.size() > before;
}

Comparison OutputBounds::compare(std::size_t output, const Tensor& actual) {
  if (is_container(actual.dtype())) return compare(output, flattened(actual));
  using enum Comparison::Outcome;
  std::vector<std::size_t> unexplained(actual.size());
  std::iota(unexplained.begin(), unexplained.end(), 0);
  do {
    Candidates candidates(*this, output, actual.shape());
    if (!candidates.have_the_shape()) continue;
    std::erase_if(unexplained, [&](std::size_t element) { return candidates.explain(actual, element); });
    if (unexplained.empty() || (sampler_.levels_spread_to(output) && candidates.explain_as_strays(actual, unexplained)))
      return {candidates.say_something(actual) ? agrees : unbounded};
  } while (draw_more());

  Candidates candidates(*this, output, actual.shape());
  if (!candidates.allow_the_shape()) return {wrong_shape};
  if (!candidates.have_the_shape() || !candidates.cover_all_outcomes()) return {unbounded};
  if (is_float(actual.dtype()) && candidates.are_few_of(samples_.size())) return {unbounded};
  if (actual.shape() != expected_[output].shape()) return {wrong_shape};
  const std::size_t element = unexplained[0];
  return {wrong_value, element, candidates.allowed(element).reach_from(expected_[output].number(element))};
}

}  // namespace fakenpu::rounding
