#include "communicator.h"

#include "call.h"
#include "opaque.h"

namespace tally {

class CommunicatorValue : public Opaque {
public:
    explicit CommunicatorValue(std::shared_ptr<Communicator> comm = nullptr, std::string label = "")
        : comm(std::move(comm)), label(std::move(label)) {}

    octave_base_value *clone() const override { return new CommunicatorValue(comm, label); }

    void print_raw(std::ostream &out, bool) const override {
        out << "<MPI communicator " << label;
        if (comm->size > 0)
            out << ": rank " << comm->rank << " of " << comm->size << (comm->handle == MPI_COMM_NULL ? ", freed" : "");
        out << '>';
    }

    const std::shared_ptr<Communicator> comm;
    const std::string label;

    DECLARE_OV_TYPEID_FUNCTIONS_AND_DATA
};

DEFINE_OV_TYPEID_FUNCTIONS_AND_DATA(CommunicatorValue, "MPI communicator", "MPI_Comm");

namespace {

const CommunicatorValue &value_in(const octave_value &value) {
    if (value.type_id() != CommunicatorValue::static_type_id())
        fail("MPI:comm", "COMM must be a communicator such as MPI_COMM_WORLD, but it is ", describe(value));
    return static_cast<const CommunicatorValue &>(value.get_rep());
}

template <bool wanted> octave_value are_same(const octave_base_value &a, const octave_base_value &b) {
    return wanted == (static_cast<const CommunicatorValue &>(a).comm == static_cast<const CommunicatorValue &>(b).comm);
}

octave_value value_of(const std::shared_ptr<Communicator> &comm, const std::string &label) {
    return new CommunicatorValue(comm, label);
}

} // namespace

// These two outlive the interpreter, as MPI may be finalized after it.
const std::shared_ptr<Communicator> &Communicator::world() {
    static auto &world = *new std::shared_ptr<Communicator>(new Communicator);
    return world;
}

const std::shared_ptr<Communicator> &Communicator::self() {
    static auto &self = *new std::shared_ptr<Communicator>(new Communicator);
    return self;
}

void Communicator::attach(MPI_Comm comm) {
    handle = comm;
    check(MPI_Comm_rank(comm, &rank));
    check(MPI_Comm_size(comm, &size));
}

void Communicator::free_private() {
    if (private_handle != MPI_COMM_NULL)
        MPI_Comm_free(&private_handle);
}

octave_value new_communicator(MPI_Comm handle, const std::string &label) {
    auto comm = std::make_shared<Communicator>();
    comm->attach(handle);
    return value_of(comm, label);
}

Communicator &communicator_in(const octave_value &value) { return *value_in(value).comm; }

void register_communicator_type(octave::type_info &types) {
    CommunicatorValue::register_type(types);
    int id = CommunicatorValue::static_type_id();
    types.install_binary_op(octave_value::op_eq, id, id, are_same<true>);
    types.install_binary_op(octave_value::op_ne, id, id, are_same<false>);
}

FUNCTION_ANYTIME(MPI_COMM_WORLD, 0, 0) { return value_of(Communicator::world(), "MPI_COMM_WORLD"); }
FUNCTION_ANYTIME(MPI_COMM_SELF, 0, 0) { return value_of(Communicator::self(), "MPI_COMM_SELF"); }
FUNCTION_ANYTIME(MPI_Comm_Load, 1, 1) { return value_of(Communicator::world(), call.text(0, "LABEL")); }
FUNCTION_ANYTIME(MPI_Comm_Test, 1, 1) { return ovl(value_in(call.args(0)).label); }

FUNCTION(MPI_Comm_rank, 1, 1) { return ovl(call.comm(0).rank, success()); }
FUNCTION(MPI_Comm_size, 1, 1) { return ovl(call.comm(0).size, success()); }

FUNCTION(MPI_Comm_free, 1, 1) {
    Communicator &comm = call.comm(0);
    if (comm.handle == MPI_COMM_WORLD || comm.handle == MPI_COMM_SELF)
        fail("MPI:comm", value_in(call.args(0)).label, " is predefined, and cannot be freed");
    check(MPI_Comm_free(&comm.handle));
    comm.free_private();
    comm.interrupted.clear();
    comm.unfinished.reset();
    return success();
}

} // namespace tally
