// Turns a value into a message.
#pragma once

#include "element.h"
#include "format.h"

namespace tally {

// A message ready to send. It shares the arrays that its pieces point into, so the script may change or clear its own.
struct Outgoing {
    std::string head;
    std::vector<Piece> pieces; // what follows the head
    std::vector<std::shared_ptr<const void>> arrays;
    size_t data_bytes = 0; // the elements alone, wherever they are

    size_t bytes() const;
};

// Fails, naming the class and its place in the value, if any part cannot travel.
Outgoing encode(const octave_value &value);

// The elements of a full array with no head, as a C program expects them.
Outgoing encode_plain(const octave_value &array, Element element);

} // namespace tally
