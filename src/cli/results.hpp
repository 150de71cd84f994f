// Each command's result on the root's standard output: as text, or with --json as one object.
#pragma once

#include "src/cli/job.hpp"
#include "src/engine/bench.hpp"
#include "src/engine/minimization.hpp"
#include "src/engine/run.hpp"

namespace tessera {

void print_run(const Job& job, const RunResult& result);
void print_energy(const Job& job, const Problem& problem, const Evaluation& evaluation);
void print_minimum(const Job& job, const Problem& problem, const MinimizationResult& result);
void print_bench(const Job& job, const Machine& machine, const Simulation& simulation, const BenchResult& result,
                 double setup_seconds);
/// `input` is null if none was given.
void print_info(const Job& job, const Machine& machine, const LoadedInput* input);

}  // namespace tessera
