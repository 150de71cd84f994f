// The energy expressions of OpenMM's custom forces, for evaluation while reading.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::openmm {

/// A Discrete2DFunction, in which the first argument varies fastest.
struct Table {
  int columns = 0, rows = 0;
  std::vector<double> values;
};

/// What the names in an expression may stand for.
struct Scope {
  std::vector<std::string> variables;
  std::map<std::string, double, std::less<>> constants;
  std::map<std::string, Table, std::less<>> tables;
};

class Expression {
 public:
  /// The most operations, and the deepest nesting.
  static constexpr int max_steps = 512, max_depth = 64;

  /// "VALUE; NAME = VALUE; ...", where each part may use the names defined after it. Returns nothing for bad syntax,
  /// unknown names and an expression past the limits. The result views the scope's tables.
  static std::optional<Expression> parse(std::string_view text, const Scope& scope);

  /// Takes a value for each variable of the scope. A look-up outside a table gives NaN.
  double operator()(std::span<const double> variables) const;

  /// The values of the parts that depend on no variable.
  std::vector<double> constants() const;

 private:
  class Parser;

  /// Operands are the indices of earlier steps. A step with nothing but a value is a constant.
  struct Step {
    double (*function)(double, double, double) = nullptr;
    const Table* table = nullptr;
    int variable = -1;
    int operands[3] = {};
    double value = 0;

    bool is_constant() const { return function == nullptr && table == nullptr && variable < 0; }
  };

  std::vector<Step> steps_;
  int result_ = 0;
};

}  // namespace tessera::openmm
