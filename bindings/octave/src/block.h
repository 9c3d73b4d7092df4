// Arrays that Octave allocates for a message to fill.
#pragma once

#include "element.h"
#include "format.h"

namespace tally {

struct Block {
    std::vector<Piece> pieces;
    // Once the pieces are filled: checks what Octave relies on without checking, and wraps the array.
    std::function<octave_value()> value;
};

Block dense_block(Element element, const dim_vector &dims);
Block sparse_block(Element element, octave_idx_type rows, octave_idx_type columns, octave_idx_type nonzeros);

octave_value scalar_from(Element element, const char *bytes);

} // namespace tally
