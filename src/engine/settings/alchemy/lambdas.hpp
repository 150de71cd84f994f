// From the options to the states of an alchemical change. None of this needs the input.
#pragma once

#include "src/engine/setup/alchemy/schedule.hpp"
#include "src/options/options.hpp"

namespace tessera {

bool asks_for_alchemy(const Options& options);
bool asks_for_decoupling(const Options& options);

/// Whether each state is to be a replica.
bool asks_for_all_states(const Options& options);

/// Turns such options into those of one state, which the second function then recognises.
void select_one_of_all_states(Options& options, int state);
bool is_one_of_all_states(const Options& options);

/// Numbers from 0 to 1.
ValueType lambda_list();

/// Makes the default lists the preference if the user gave none, and a switch's length that of the steps. It does
/// nothing without alchemy.
void prefer_lambda_defaults(Options& options);

/// Lets restraints with a state B appear while the charges vanish, if the lists are the default ones of decoupling.
void prefer_restraint_lambdas(Options& options, lambda::Component component);

/// Requires those defaults. Throws InputError if the lists differ in length.
int count_lambda_states(const Options& options);

/// Requires the options of one simulation. Throws InputError.
LambdaSchedule read_lambda_schedule(const Options& options);

}  // namespace tessera
