#include "src/settings_files/mdp/rules.hpp"

namespace tessera::settings_files::mdp {
namespace {

/// Returns whether a component has a list of its own.
bool read_lists(Translator& file) {
  const char* const for_all = file.has("fep-lambdas") ? "fep-lambdas" : "foreign-lambda";
  if (file.has(for_all)) file.set("fep-lambdas", file.text(for_all), {for_all});
  bool any = false;
  for (const char* key : {"mass-lambdas", "coul-lambdas", "vdw-lambdas", "bonded-lambdas", "restraint-lambdas"}) {
    if (file.has(key)) file.set(key, file.text(key), {key});
    any = any || file.has(key);
  }
  return any;
}

void read_start(Translator& file) {
  const bool has_state = file.count("init-lambda-state") >= 0, has_lambda = file.real("init-lambda") >= 0;
  if (has_state && has_lambda) file.fail("init-lambda", "init-lambda-state is given too");
  if (has_state) file.set("lambda-state", file.text("init-lambda-state"), {"init-lambda-state"});
  if (has_lambda) file.set("lambda", file.real("init-lambda"), {"init-lambda"});
  if (!has_state && !has_lambda && !file.is_taken("lambda-state") && !file.is_taken("lambda")) {
    file.fail("free-energy", "it needs init-lambda-state or init-lambda, or the option lambda-state");
  }
  if (const double step = file.real("delta-lambda"); step != 0) {
    require_time_from_zero(file, "delta-lambda");
    file.set("lambda-rate", step / file.real("dt"), {"delta-lambda"});
  }
}

void read_soft_core(Translator& file, bool has_separate_lists) {
  const std::string function(file.choice("sc-function", {"beutler", "gapsys"}));
  file.set("sc-function", function, {"sc-function"});
  if (function == "gapsys") {
    file.set("sc-sigma", file.real("sc-gapsys-sigma-lj"), {"sc-gapsys-sigma-lj"});
    for (const char* key : {"sc-gapsys-scale-linpoint-q", "sc-gapsys-scale-linpoint-lj"})
      file.set(key, file.real(key), {key});
    return;
  }
  if (file.real("sc-r-power") != 6) file.refuse("sc-r-power", "it must be 6");
  file.set("sc-alpha", file.real("sc-alpha"), {"sc-alpha"});
  if (file.real("sc-alpha") == 0 && !file.is_taken("sc-alpha")) return;
  for (const char* key : {"sc-power", "sc-sigma"}) file.set(key, file.real(key), {key});
  file.set_switch("sc-coul", file.is_on("sc-coul") || !has_separate_lists, {"sc-coul"});
}

void read_coupling(Translator& file) {
  if (!file.has("couple-moltype")) return;
  file.set("couple-moltype", file.text("couple-moltype"), {"couple-moltype"});
  for (const char* key : {"couple-lambda0", "couple-lambda1"}) {
    file.set(key, std::string(file.choice(key, {"vdw-q", "vdw", "q", "none"})), {key});
  }
  file.set_switch("couple-intramol", file.is_on("couple-intramol"), {"couple-intramol"});
}

}  // namespace

void read_free_energy(Translator& file) {
  if (file.choice("free-energy", {"no", "yes"}) == "no") return;
  read_start(file);
  read_soft_core(file, read_lists(file));
  read_coupling(file);
  if (file.count("calc-lambda-neighbors") >= 0 && file.has("calc-lambda-neighbors")) {
    file.replace("calc-lambda-neighbors", "the energies of all states");
  }
  file.set("dhdl-every", file.text("nstdhdl"), {"nstdhdl"});
  const std::string_view energy = file.choice("dhdl-print-energy", {"no", "total", "yes", "potential"});
  file.set("dhdl-energy",
           energy == "no"          ? "none"
           : energy == "potential" ? "potential"
                                   : "total",
           {"dhdl-print-energy"});
}

}  // namespace tessera::settings_files::mdp
