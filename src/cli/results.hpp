// Each command's result on the root's standard output: as text, or with --json as one object.
#pragma once

#include "src/engine/check/check.hpp"
#include "src/engine/run/commands.hpp"

namespace tessera {

void print_result(const Job& job, const RunResult& result);
void print_result(const Job& job, const MinimizeResult& result);
void print_result(const Job& job, const EnergyResult& result);
/// The first result stands for all, and each is also listed by its replica.
void print_result(const Job& job, const std::vector<EnergyResult>& results);
void print_result(const Job& job, const std::vector<MinimizeResult>& results);
void print_result(const Job& job, const BenchResult& result);
void print_result(const Job& job, const InfoResult& result);
/// Also writes the object to the result's `json_file`, and then throws SimulationError if the check has failed.
void print_result(const Job& job, const CheckResult& result);

}  // namespace tessera
