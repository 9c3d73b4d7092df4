// One rank's part in a collective call on values.
#pragma once

#include "call.h"
#include "transfer.h"

namespace tally {

// How far a collective has come. If Ctrl-C ends the call, the next one skips the steps that are finished.
struct Unfinished {
    const char *name;
    bool opens_channel;
    size_t steps_finished = 0;
    std::shared_ptr<Operation> awaited; // by the first step that is not finished
    std::vector<std::shared_ptr<Send>> sends;
    MPI_Comm duplicate = MPI_COMM_NULL;
    octave_value value = Matrix();
    Cell parts;
    std::optional<Failure> failure;
};

// A rank that fails still takes all its steps, and sends its failure in place of values. So the ranks that depend on
// it raise the same error, and none is left waiting.
class Collective {
public:
    Collective(const Call &call, Communicator &comm);

    // A step that needs no other rank. It is left out after a failure.
    void compute(const std::function<void()> &work);
    void send(std::vector<int> ranks, const octave_value &value);
    void receive(int source, const std::function<void(const octave_value &)> &use);
    // A step that is a nonblocking collective of the C library.
    void await(const std::function<int(MPI_Request *)> &begin);
    // Must come before any send or receive.
    void open_channel();
    // Returns a new duplicate of the communicator.
    MPI_Comm duplicate();

    // Waits for the sends, and raises the failure if there was one.
    void finish();

    const int rank, size;
    Unfinished &state;

private:
    void step(const std::function<void()> &work);
    void note(const std::string &id, const std::string &text);

    const Call &call;
    Communicator &comm;
    const std::shared_ptr<Unfinished> kept;
    size_t steps_seen = 0;
};

} // namespace tally
