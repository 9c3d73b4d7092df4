/* Wrong uses of windows and files, marked as in faults.c. */
#include "check.h"

#define WORLD MPI_COMM_WORLD

static int memory[8], values[8];

static MPI_Win expose(void) {
    MPI_Win window;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, WORLD, &window); /* @window */
    return window;
}

static MPI_File scratch_file(void) {
    MPI_File file;
    const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    OK(MPI_File_open(WORLD, getenv("SCRATCH_FILE"), mode, MPI_INFO_NULL, &file)); /* @file */
    return file;
}

static void leaked(void) {
    MPI_Win_set_name(expose(), "halo");
    scratch_file();
}

static void changed_too_early(void) {
    MPI_Win window = expose();
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    if (world_rank() == 1) {
        MPI_Put(&values[0], 1, MPI_INT, 0, 0, 1, MPI_INT, window); /* @put */
        MPI_Get(&values[1], 1, MPI_INT, 0, 1, 1, MPI_INT, window); /* @get */
        values[0] = values[1] = 7;
    }
    MPI_Win_unlock(0, window); /* @unlock */
    MPI_Win_free(&window);
}

static void get_after_put(void) {
    MPI_Win window = expose();
    MPI_Win_lock_all(0, window);
    MPI_Put(&values[0], 2, MPI_INT, 0, 0, 2, MPI_INT, window); /* @store */
    MPI_Win_flush_local(0, window);
    MPI_Get(&values[2], 2, MPI_INT, 0, 1, 2, MPI_INT, window); /* @load */
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void clash(MPI_Win window) {
    if (world_rank() == 1)
        MPI_Put(values, 2, MPI_INT, 0, 2, 2, MPI_INT, window); /* @one */
    if (world_rank() == 2)
        MPI_Accumulate(values, 2, MPI_INT, 0, 3, 2, MPI_INT, MPI_SUM, window); /* @two */
}

static void clash_between_fences(void) {
    MPI_Win window = expose();
    MPI_Win_fence(0, window);
    clash(window);
    MPI_Win_fence(0, window); /* @fence */
    MPI_Win_free(&window);
}

static void clash_while_posted(void) {
    MPI_Group all;
    MPI_Win window = expose();
    MPI_Win_get_group(window, &all);
    MPI_Win_post(all, 0, window);
    MPI_Win_start(all, 0, window);
    clash(window);
    MPI_Win_complete(window);
    MPI_Win_wait(window); /* @wait */
    MPI_Group_free(&all);
    MPI_Win_free(&window);
}

static void other_types(void) {
    MPI_Win window = expose();
    MPI_Win_fence(0, window);
    MPI_Put(values, 2, MPI_INT, 0, 0, 1, MPI_DOUBLE, window); /* @mistyped */
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static __attribute__((noinline)) void expose_local(MPI_Win *window) {
    int local[4];
    MPI_Win_create(local, sizeof local, 1, MPI_INFO_NULL, WORLD, window); /* @local */
}

static void memory_dies_first(void) {
    MPI_Win window;
    expose_local(&window);
    MPI_Win_free(&window); /* @dead */
}

static void missing_fence(void) {
    MPI_Win window = expose();
    if (world_rank() == 0)
        MPI_Win_fence(0, window); /* @alone */
}

static void never_posted(void) {
    MPI_Group all;
    MPI_Win window = expose();
    MPI_Win_get_group(window, &all);
    if (world_rank() == 1)
        MPI_Win_start(all, 0, window); /* @start */
}

static void split_write_changed(void) {
    MPI_File file = scratch_file();
    MPI_File_write_all_begin(file, values, 8, MPI_INT); /* @begin */
    values[3]++;
    MPI_File_write_all_end(file, values, MPI_STATUS_IGNORE); /* @end */
    MPI_File_close(&file);
}

static void missing_write(void) {
    MPI_File file = scratch_file();
    if (world_rank() == 0)
        MPI_File_write_all(file, values, 8, MPI_INT, MPI_STATUS_IGNORE); /* @write */
    MPI_File_close(&file);                                               /* @close */
}

static const struct test_case cases[] = {
    CASE(leaked),      CASE(changed_too_early), CASE(get_after_put), CASE(clash_between_fences), CASE(clash_while_posted),
    CASE(other_types), CASE(memory_dies_first), CASE(missing_fence), CASE(never_posted),         CASE(split_write_changed),
    CASE(missing_write),
};

int main(int argc, char **argv) { return RUN_CASES(argc, argv, cases); }
