// The compiled part of fmt, which the plugin carries so that it needs no libfmt.so.
#include <fmt/format-inl.h>

template fmt::detail::thousands_sep_result<char> fmt::detail::thousands_sep_impl<char>(fmt::locale_ref);
template char fmt::detail::decimal_point_impl<char>(fmt::locale_ref);
template fmt::detail::dragonbox::decimal_fp<float> fmt::detail::dragonbox::to_decimal(float) noexcept;
template fmt::detail::dragonbox::decimal_fp<double> fmt::detail::dragonbox::to_decimal(double) noexcept;
template std::locale fmt::locale_ref::get<std::locale>() const;
