// What a rank holds: its requests and its memory.
#include "call.h"
#include "request.h"
#include "transfer.h"

namespace tally {
namespace {

// Rows that are returned as a struct array, or printed if the caller takes no output.
class Table {
public:
    explicit Table(std::vector<std::string> fields) : fields(std::move(fields)) {}

    void add(octave_value_list row) { rows.push_back(std::move(row)); }

    octave_map as_struct() const {
        octave_map map(dim_vector(rows.size(), 1));
        for (size_t field = 0; field < fields.size(); field++) {
            Cell column(map.dims());
            for (size_t row = 0; row < rows.size(); row++)
                column(row) = rows[row](field);
            map.setfield(fields[field], column);
        }
        return map;
    }

    // Text goes to the left of its column, and numbers to the right.
    void print(std::ostream &out) const {
        std::vector<std::string> lines(rows.size() + 1);
        for (size_t field = 0; field < fields.size(); field++) {
            std::vector<std::string> column{fields[field]};
            size_t width = fields[field].size();
            for (const octave_value_list &row : rows) {
                column.push_back(row(field).is_string() ? row(field).string_value() : describe(row(field)));
                width = std::max(width, column.back().size());
            }
            auto side = rows.empty() || rows[0](field).is_string() ? std::left : std::right;
            for (size_t i = 0; i < lines.size(); i++)
                lines[i] += join("  ", side, std::setw(width), column[i]);
        }
        for (const std::string &line : lines)
            out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
    }

private:
    std::vector<std::string> fields;
    std::vector<octave_value_list> rows;
};

double age_of(const Operation &operation) { return MPI_Wtime() - operation.listing->started; }

Table pending_to_return() {
    Table table({"done", "kind", "peer", "tag", "bytes", "age", "file", "line", "dropped"});
    for (const Operation *operation : Operation::listed()) {
        const Operation::Summary summary = operation->summary();
        RowVector peers(summary.peers.size());
        std::copy(summary.peers.begin(), summary.peers.end(), peers.fortran_vec());
        const Place &place = *operation->listing->place;
        table.add(ovl(operation->done(), summary.kind, peers, summary.tag, double(summary.bytes), age_of(*operation),
                      place.label.file, place.label.line, operation->dropped()));
    }
    return table;
}

Table pending_to_print() {
    Table table({"state", "kind", "peer", "tag", "bytes", "age (s)", "made at"});
    for (const Operation *operation : Operation::listed()) {
        const Operation::Summary summary = operation->summary();
        const char *state = operation->done() ? "done" : operation->dropped() ? "dropped" : "pending";
        table.add(ovl(state, summary.kind, peers_text(summary.peers), tag_text(summary.tag), double(summary.bytes),
                      std::round(age_of(*operation) * 1000) / 1000, operation->listing->place->text));
    }
    return table;
}

} // namespace

FUNCTION(MPI_Pending, 0, 0) {
    poll();
    if (call.nargout > 0)
        return ovl(pending_to_return().as_struct());
    if (Operation::listed().empty())
        octave_stdout << "No request is pending.\n";
    else
        pending_to_print().print(octave_stdout);
    return {};
}

FUNCTION(MPI_Memory, 0, 0) {
    poll();
    Table table({"purpose", "objects", "bytes", "peak_bytes"});
    Tally_Usage usage;
    for (int line = 0, found = 0; check(Tally_Ledger_line(line, &usage, &found)), found; line++)
        if (call.nargout > 0 || usage.objects > 0 || usage.peak_bytes > 0)
            table.add(ovl(usage.purpose, double(usage.objects), double(usage.bytes), double(usage.peak_bytes)));
    const Holdings &held = Holding::total();
    table.add(ovl("values held by requests", double(held.values), double(held.bytes), double(held.peak_bytes)));
    if (call.nargout > 0)
        return ovl(table.as_struct());
    table.print(octave_stdout);
    return {};
}

} // namespace tally
