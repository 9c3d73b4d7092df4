// Takes function handles apart, and makes them again on another rank.
#pragma once

#include "octave_api.h"

namespace tally {

// An anonymous function.
struct Lambda {
    std::string text;
    std::string file; // where it was written, which decides the subfunctions and private functions that it sees
    octave_scalar_map captured;
};

Lambda take_apart(octave_fcn_handle &anonymous);

octave_value make_lambda(octave::interpreter &interp, const Lambda &lambda);
octave_value make_named_handle(octave::interpreter &interp, const std::string &name);

// Makes a handle to a subfunction or private function, from a file that this rank can read too.
octave_value make_scoped_handle(octave::interpreter &interp, const std::string &name, const std::string &file,
                                const std::list<std::string> &parentage);

} // namespace tally
