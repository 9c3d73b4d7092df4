/* Groups and info objects, on 4 ranks. */
#include "check.h"
#include "usage.h"

static MPI_Group world_group(void) {
    MPI_Group all;
    OK(MPI_Comm_group(MPI_COMM_WORLD, &all));
    return all;
}

/* Frees the group, and returns its members' world ranks as digits. */
static const char *members(MPI_Group group) {
    static char digits[5];
    int size, translated[4];
    MPI_Group all = world_group();
    OK(MPI_Group_size(group, &size));
    OK(MPI_Group_translate_ranks(group, size, (int[]){0, 1, 2, 3}, all, translated));
    for (int i = 0; i < size; i++) digits[i] = (char)('0' + translated[i]);
    digits[size] = 0;
    OK(MPI_Group_free(&all));
    OK(MPI_Group_free(&group));
    CHECK(group == MPI_GROUP_NULL);
    return digits;
}

static void algebra(void) {
    MPI_Group all = world_group(), a, b, made;
    int rank, likeness;
    OK(MPI_Group_incl(all, 3, (int[]){3, 0, 2}, &a));
    OK(MPI_Group_range_excl(all, 1, (int[][3]){{3, 0, -3}}, &b));
    OK(MPI_Group_rank(a, &rank));
    CHECK_EQ(rank, ((int[]){1, MPI_UNDEFINED, 2, 0})[world_rank()]);
    OK(MPI_Group_union(a, b, &made));
    OK(MPI_Group_compare(made, all, &likeness));
    CHECK_EQ(likeness, MPI_SIMILAR);
    CHECK_STR(members(made), "3021");
    OK(MPI_Group_intersection(a, b, &made));
    CHECK_STR(members(made), "2");
    OK(MPI_Group_difference(a, b, &made));
    CHECK_STR(members(made), "30");
    OK(MPI_Group_excl(a, 1, (int[]){1}, &made));
    CHECK_STR(members(made), "32");
    OK(MPI_Group_range_incl(a, 1, (int[][3]){{2, 0, -2}}, &made));
    CHECK_STR(members(made), "23");
    OK(MPI_Group_difference(a, all, &made));
    CHECK(made == MPI_GROUP_EMPTY);
    CHECK_STR(members(made), "");
    CHECK_STR(members(a), "302");
    CHECK_STR(members(b), "12");
    OK(MPI_Group_free(&all));
}

static void bad_groups(void) {
    MPI_Group all = world_group(), made = MPI_GROUP_NULL, stale = all;
    CHECK_CLASS(MPI_Group_incl(all, 2, (int[]){1, 1}, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_excl(all, 1, (int[]){4}, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_range_incl(all, 1, (int[][3]){{0, 3, 0}}, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_union(all, MPI_GROUP_NULL, &made), MPI_ERR_GROUP);
    CHECK(made == MPI_GROUP_NULL);
    CHECK_STR(members(all), "0123");
    CHECK_CLASS(MPI_Group_free(&stale), MPI_ERR_GROUP);
}

static void info_objects(void) {
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_VAL + 2] = "first";
    int found, length;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, text, text));
    strcpy(text, "second");
    OK(MPI_Info_set(info, text, "a longer value"));
    OK(MPI_Info_dup(info, &copy));
    OK(MPI_Info_delete(info, "first"));
    CHECK_CLASS(MPI_Info_delete(info, "first"), MPI_ERR_INFO_NOKEY);
    OK(MPI_Info_free(&info));

    OK(MPI_Info_get_nkeys(copy, &length));
    CHECK_EQ(length, 2);
    OK(MPI_Info_get_nthkey(copy, 0, text));
    CHECK_STR(text, "first");
    OK(MPI_Info_get(copy, "second", 8, text, &found));
    CHECK_STR(text, "a longer");
    length = 4;
    OK(MPI_Info_get_string(copy, "second", &length, text, &found));
    CHECK_STR(text, "a l");
    CHECK_EQ(length, sizeof "a longer value");
    OK(MPI_Info_get_valuelen(copy, "absent", &length, &found));
    CHECK(!found && length == sizeof "a longer value");

    memset(text, 'x', sizeof text - 1);
    CHECK_CLASS(MPI_Info_set(copy, text, "v"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(copy, "k", text), MPI_ERR_INFO_VALUE);
    CHECK_CLASS(MPI_Info_get_nthkey(copy, 2, text), MPI_ERR_ARG);
    OK(MPI_Info_free(&copy));
}

static MPI_Info before_init;

static void environment_info(void) {
    char text[MPI_MAX_INFO_VAL + 1];
    int found, keys[2];
    MPI_Info made, predefined = MPI_INFO_ENV;
    OK(MPI_Info_get(MPI_INFO_ENV, "maxprocs", MPI_MAX_INFO_VAL, text, &found));
    CHECK_STR(text, "4");
    CHECK_CLASS(MPI_Info_set(MPI_INFO_ENV, "k", "v"), MPI_ERR_INFO);
    CHECK_CLASS(MPI_Info_free(&predefined), MPI_ERR_INFO);
    OK(MPI_Info_create_env(3, (char *[]){"solver", "-x", "1"}, &made));
    OK(MPI_Info_get(made, "argv", MPI_MAX_INFO_VAL, text, &found));
    CHECK_STR(text, "-x 1");
    for (int i = 0; i < 2; i++) OK(MPI_Info_get_nkeys(i ? made : before_init, &keys[i]));
    CHECK_EQ(keys[0], keys[1]);
    OK(MPI_Info_free(&before_init));
    OK(MPI_Info_free(&made));
    OK(MPI_Get_hw_resource_info(&made));
    OK(MPI_Info_get(made, "tally://Machine", MPI_MAX_INFO_VAL, text, &found));
    CHECK_STR(text, "true");
    OK(MPI_Info_free(&made));
}

static void both_kinds(void) {
    algebra();
    MPI_Info info, copy;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "key", "value"));
    OK(MPI_Info_dup(info, &copy));
    OK(MPI_Info_free(&info));
    OK(MPI_Info_free(&copy));
}

static void flat(void) {
    if (world_rank() == 0) check_flat(both_kinds, 100000);
}

static const struct test_case cases[] = {CASE(algebra), CASE(bad_groups), CASE(info_objects), CASE(environment_info), CASE(flat)};

int main(int argc, char **argv) {
    OK(MPI_Info_create_env(0, NULL, &before_init));
    return RUN_CASES(argc, argv, cases);
}
