// Errors on their way to the script.
#pragma once

#include <sstream>
#include <string>

namespace tally {

// A Failure becomes an Octave error when it leaves the package, with the function's name before its text.
struct Failure {
    std::string id;
    std::string text;
};

template <typename... Parts> std::string join(const Parts &...parts) {
    std::ostringstream text;
    text.precision(15);
    (text << ... << parts);
    return text.str();
}

template <typename... Parts> [[noreturn]] void fail(const char *id, const Parts &...parts) {
    throw Failure{id, join(parts...)};
}

// Finds a name in a table of pairs, or fails with the names that there are.
template <typename Table> auto look_up(const Table &table, const std::string &name, const char *id, const char *what) {
    std::string known;
    for (const auto &[key, meaning] : table)
        if (name == key)
            return meaning;
    for (const auto &row : table)
        known += join(known.empty() ? "\"" : ", \"", row.first, '"');
    fail(id, what, " is \"", name, "\", which is none of ", known);
}

// Turns the result of a C call into a Failure, unless it is MPI_SUCCESS.
void check(int code);

} // namespace tally
