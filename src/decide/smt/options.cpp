// Both solvers take options from the environment: BTORVERBOSITY prints to stdout, BTORAPITRACE
// writes a file, and CADICAL_SEED changes the answers. A run must not depend on any of them.
#include <cstddef>
#include <string>

#include "ccadical.h"

// The build has Boolector call this in place of `getenv`.
extern "C" char *empty_environment(const char *) { return 0; }

// What `options.hpp` expects of the file that includes it.
#include <cassert>
namespace CaDiCaL { struct Config; using std::string; }
#include "options.hpp"

// CaDiCaL is compiled by its own crate, so its options are set back instead.
extern "C" void reset_cadical_options(CCaDiCaL *solver)
{
    const int reportdefault = 0;
#define OPTION(name, value, ...) ccadical_set_option(solver, #name, (int) (value));
    OPTIONS
}
