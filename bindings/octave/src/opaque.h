// The base of the values that a script can hold and display, but not look into.
#pragma once

#include "octave_api.h"

namespace tally {

class Opaque : public octave_base_value {
public:
    dim_vector dims() const override { return {1, 1}; }
    bool is_defined() const override { return true; }
    bool is_constant() const override { return true; }
    bool print_as_scalar() const override { return true; }

    void print(std::ostream &out, bool as_syntax) override {
        print_raw(out, as_syntax);
        newline(out);
    }

    bool print_name_tag(std::ostream &out, const std::string &name) const override {
        indent(out);
        out << name << " = ";
        return false;
    }
};

} // namespace tally
