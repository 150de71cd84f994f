#include "src/formats/openmm/expression.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "src/formats/text.hpp"

namespace tessera::openmm {
namespace {

struct Function {
  std::string_view name;
  std::size_t arity;
  double (*apply)(double, double, double);
};

constexpr auto functions = std::to_array<Function>({
    {"+", 2, [](double a, double b, double) { return a + b; }},
    {"-", 2, [](double a, double b, double) { return a - b; }},
    {"*", 2, [](double a, double b, double) { return a * b; }},
    {"/", 2, [](double a, double b, double) { return a / b; }},
    {"^", 2, [](double a, double b, double) { return std::pow(a, b); }},
    {"-", 1, [](double a, double, double) { return -a; }},
    {"abs", 1, [](double a, double, double) { return std::abs(a); }},
    {"acos", 1, [](double a, double, double) { return std::acos(a); }},
    {"atan2", 2, [](double a, double b, double) { return std::atan2(a, b); }},
    {"ceil", 1, [](double a, double, double) { return std::ceil(a); }},
    {"cos", 1, [](double a, double, double) { return std::cos(a); }},
    {"delta", 1, [](double a, double, double) { return a == 0 ? 1.0 : 0.0; }},
    {"floor", 1, [](double a, double, double) { return std::floor(a); }},
    {"max", 2, [](double a, double b, double) { return std::max(a, b); }},
    {"min", 2, [](double a, double b, double) { return std::min(a, b); }},
    {"select", 3, [](double a, double b, double c) { return a != 0 ? b : c; }},
    {"sin", 1, [](double a, double, double) { return std::sin(a); }},
    {"sqrt", 1, [](double a, double, double) { return std::sqrt(a); }},
    {"step", 1, [](double a, double, double) { return a >= 0 ? 1.0 : 0.0; }},
});

struct Unreadable {};

double look_up(const Table& table, double first, double second) {
  const double column = std::round(first), row = std::round(second);
  if (!(column >= 0 && column < table.columns && row >= 0 && row < table.rows)) return NAN;
  return table.values[static_cast<std::size_t>(column + row * table.columns)];
}

}  // namespace

/// Each rule returns the index of the step that holds its value.
class Expression::Parser {
 public:
  explicit Parser(const Scope& scope) : scope_(&scope) {}

  Expression parse(std::string_view text) {
    for (std::size_t last = 0; (last = text.rfind(';')) != std::string_view::npos; text = text.substr(0, last)) {
      const std::string_view definition = text.substr(last + 1);
      if (trimmed(definition).empty()) continue;
      const std::size_t equals = definition.find('=');
      require(equals != std::string_view::npos);
      const int value = whole(definition.substr(equals + 1));
      defined_[trimmed(definition.substr(0, equals))] = value;
    }
    expression_.result_ = whole(text);
    return std::move(expression_);
  }

 private:
  static void require(bool holds) {
    if (!holds) throw Unreadable{};
  }

  /// Consumes and returns the next character if it is one of `symbols`.
  std::string_view accept(std::string_view symbols) {
    rest_ = trimmed(rest_);
    if (rest_.empty() || symbols.find(rest_.front()) == std::string_view::npos) return {};
    const std::string_view symbol = rest_.substr(0, 1);
    rest_.remove_prefix(1);
    return symbol;
  }

  int add(const Step& step) {
    require(expression_.steps_.size() < max_steps);
    expression_.steps_.push_back(step);
    return static_cast<int>(expression_.steps_.size()) - 1;
  }

  int call(std::string_view name, const std::vector<int>& arguments) {
    if (const auto table = scope_->tables.find(name); table != scope_->tables.end()) {
      require(arguments.size() == 2);
      return add({.table = &table->second, .operands = {arguments[0], arguments[1]}});
    }
    const auto function = std::ranges::find_if(
        functions, [&](const Function& known) { return known.name == name && known.arity == arguments.size(); });
    require(function != functions.end());
    Step step{.function = function->apply};
    std::array<double, 3> values{};
    bool constant = true;
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      step.operands[k] = arguments[k];
      values[k] = expression_.steps_[arguments[k]].value;
      constant = constant && expression_.steps_[arguments[k]].is_constant();
    }
    return add(constant ? Step{.value = step.function(values[0], values[1], values[2])} : step);
  }

  int whole(std::string_view text) {
    rest_ = text;
    const int value = sum();
    require(trimmed(rest_).empty());
    return value;
  }

  int sum() {
    int value = product();
    for (std::string_view symbol; !(symbol = accept("+-")).empty();) value = call(symbol, {value, product()});
    return value;
  }

  int product() {
    int value = power();
    for (std::string_view symbol; !(symbol = accept("*/")).empty();) value = call(symbol, {value, power()});
    return value;
  }

  int power() {
    require(++depth_ <= max_depth);
    int value = accept("-").empty() ? primary() : call("-", {power()});
    if (!accept("^").empty()) value = call("^", {value, power()});
    --depth_;
    return value;
  }

  int primary() {
    if (!accept("(").empty()) {
      const int value = sum();
      require(!accept(")").empty());
      return value;
    }
    if (rest_.find_first_of("0123456789.") == 0) return number();
    const std::string_view name = rest_.substr(0, rest_.find_first_of("+-*/^(), \t\r\n"));
    rest_.remove_prefix(name.size());
    require(!name.empty());
    if (accept("(").empty()) return named(name);
    std::vector<int> arguments{sum()};
    while (!accept(",").empty()) arguments.push_back(sum());
    require(!accept(")").empty());
    return call(name, arguments);
  }

  int number() {
    double value = 0;
    const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    require(error == std::errc{});
    rest_.remove_prefix(stop - rest_.data());
    return add({.value = value});
  }

  int named(std::string_view name) {
    if (const auto found = defined_.find(name); found != defined_.end()) return found->second;
    if (const auto found = std::ranges::find(scope_->variables, name); found != scope_->variables.end()) {
      return defined_[name] = add({.variable = static_cast<int>(found - scope_->variables.begin())});
    }
    const auto constant = scope_->constants.find(name);
    require(constant != scope_->constants.end());
    return defined_[name] = add({.value = constant->second});
  }

  const Scope* scope_;
  Expression expression_;
  std::map<std::string_view, int> defined_;
  std::string_view rest_;
  int depth_ = 0;
};

std::optional<Expression> Expression::parse(std::string_view text, const Scope& scope) {
  try {
    return Parser(scope).parse(text);
  } catch (const Unreadable&) {
    return std::nullopt;
  }
}

double Expression::operator()(std::span<const double> variables) const {
  std::array<double, max_steps> values;  // each is set before it is read
  for (int index = 0; index <= result_; ++index) {
    const Step& step = steps_[index];
    const auto operand = [&](int k) { return values[step.operands[k]]; };
    values[index] = step.function != nullptr ? step.function(operand(0), operand(1), operand(2))
                    : step.table != nullptr  ? look_up(*step.table, operand(0), operand(1))
                    : step.variable >= 0     ? variables[step.variable]
                                             : step.value;
  }
  return values[result_];
}

std::vector<double> Expression::constants() const {
  std::vector<double> values;
  for (const Step& step : steps_) {
    if (step.is_constant() && std::isfinite(step.value)) values.push_back(step.value);
  }
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

}  // namespace tessera::openmm
