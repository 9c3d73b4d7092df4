// Heat spreads over a square plate whose edges are held at zero. The ranks form a grid; each
// owns a tile of the plate and exchanges its border with its neighbours at every step.
//
//     cmake -B out -DMPI_HOME=PREFIX && cmake --build out
//     PREFIX/bin/mpiexec -n 4 out/heat [CELLS [STEPS]]
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr double diffusion = 0.2; // stable up to 0.25
const double pi = std::acos(-1.0);

// A rank's share of one side of the plate.
struct Span {
    int first, count;
};

Span share(int cells, int parts, int part) {
    auto start = [&](int p) { return static_cast<int>(std::int64_t{cells} * p / parts); };
    return {start(part), start(part + 1) - start(part)};
}

// A rank's cells, with a halo one cell wide around them.
class Tile {
public:
    Tile(MPI_Comm grid, int cells) : grid(grid) {
        std::array<int, 2> shape, periodic, place;
        MPI_Cart_get(grid, 2, shape.data(), periodic.data(), place.data());
        const Span down = share(cells, shape[0], place[0]), across = share(cells, shape[1], place[1]);
        rows = down.count;
        columns = across.count;
        now.resize(index(rows + 2, 0));
        next = now;
        auto arch = [&](int i) { return std::sin(pi * i / (cells + 1)); };
        each([&](int r, int c) { now[index(r, c)] = arch(down.first + r) * arch(across.first + c); });

        MPI_Cart_shift(grid, 0, 1, &north, &south);
        MPI_Cart_shift(grid, 1, 1, &west, &east);
        MPI_Type_contiguous(columns, MPI_DOUBLE, &row);
        MPI_Type_vector(rows, 1, columns + 2, MPI_DOUBLE, &column);
        MPI_Type_commit(&row);
        MPI_Type_commit(&column);
    }

    Tile(const Tile &) = delete;
    Tile &operator=(const Tile &) = delete;

    ~Tile() {
        MPI_Type_free(&row);
        MPI_Type_free(&column);
    }

    void step() {
        exchange();
        each([&](int r, int c) {
            const double around = now[index(r - 1, c)] + now[index(r + 1, c)] + now[index(r, c - 1)] + now[index(r, c + 1)];
            next[index(r, c)] = now[index(r, c)] + diffusion * (around - 4 * now[index(r, c)]);
        });
        now.swap(next);
    }

    double peak() const {
        double hottest = 0;
        each([&](int r, int c) { hottest = std::max(hottest, now[index(r, c)]); });
        MPI_Allreduce(MPI_IN_PLACE, &hottest, 1, MPI_DOUBLE, MPI_MAX, grid);
        return hottest;
    }

    // The sum is in fixed point: floating point would round differently for each way of cutting the plate.
    double heat() const {
        constexpr double unit = 1e-9;
        std::int64_t sum = 0;
        each([&](int r, int c) { sum += std::llround(now[index(r, c)] / unit); });
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT64_T, MPI_SUM, grid);
        return static_cast<double>(sum) * unit;
    }

private:
    std::size_t index(int r, int c) const { return static_cast<std::size_t>(r) * (columns + 2) + c; }

    template <typename Visit> void each(Visit visit) const {
        for (int r = 1; r <= rows; r++)
            for (int c = 1; c <= columns; c++)
                visit(r, c);
    }

    // At the plate's edge the neighbour is MPI_PROC_NULL, and the halo stays zero.
    void exchange() {
        struct Side {
            int neighbour;
            MPI_Datatype type;
            std::size_t border, halo;
        };
        const std::array<Side, 4> sides{{
            {north, row, index(1, 1), index(0, 1)},
            {south, row, index(rows, 1), index(rows + 1, 1)},
            {west, column, index(1, 1), index(1, 0)},
            {east, column, index(1, columns), index(1, columns + 1)},
        }};
        std::array<MPI_Request, 8> requests;
        auto request = requests.begin();
        for (const Side &side : sides) {
            MPI_Irecv(&now[side.halo], 1, side.type, side.neighbour, 0, grid, &*request++);
            MPI_Isend(&now[side.border], 1, side.type, side.neighbour, 0, grid, &*request++);
        }
        MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    }

    MPI_Comm grid;
    int rows, columns;
    int north, south, west, east;
    MPI_Datatype row, column;
    std::vector<double> now, next;
};

} // namespace

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const int cells = argc > 1 ? std::atoi(argv[1]) : 101;
    const int steps = argc > 2 ? std::atoi(argv[2]) : 500;

    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    std::array<int, 2> shape{}, periodic{};
    MPI_Dims_create(size, 2, shape.data());
    if (cells < shape[0] || steps < 0) {
        if (rank == 0)
            std::fprintf(stderr, "usage: heat [CELLS [STEPS]], with at least %d cells for %d ranks\n", shape[0], size);
        MPI_Finalize();
        return 2;
    }

    MPI_Comm grid;
    MPI_Cart_create(MPI_COMM_WORLD, 2, shape.data(), periodic.data(), 0, &grid);
    {
        Tile tile(grid, cells);
        for (int step = 0; step < steps; step++)
            tile.step();
        const double peak = tile.peak(), heat = tile.heat();
        if (rank == 0)
            std::printf("after %d steps: peak %.15f, heat %.9f\n", steps, peak, heat);
    }
    MPI_Comm_free(&grid);
    MPI_Finalize();
}
