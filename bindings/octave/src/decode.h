// Turns a message into a value. A C rank can send any bytes, so every length and index is checked.
#pragma once

#include "block.h"

namespace tally {

// A message on its way in. It asks for its bytes in stages, since each stage says where the next belongs.
class Incoming {
public:
    // With an element, the message is a plain array from a C program, and has no head.
    explicit Incoming(size_t bytes, std::optional<Element> plain = std::nullopt) : bytes(bytes), plain(plain) {}

    // Returns where the next bytes go, or nothing at the end. The pieces returned before must be filled by now.
    // It allocates no more than the message can fill, and runs no Octave code.
    std::vector<Piece> next();

    octave_value value(octave::interpreter &interp) const;

private:
    enum class Stage { start, first_read, head, data };

    Header header() const;
    std::vector<Piece> allocate_blocks();
    std::vector<Piece> allocate_plain();

    size_t bytes;
    std::optional<Element> plain;
    Stage stage = Stage::start;
    std::string head;
    size_t tree_offset = 0;
    std::vector<Block> blocks;
};

} // namespace tally
