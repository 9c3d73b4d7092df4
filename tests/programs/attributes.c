/* Attributes of communicators and datatypes, and their callbacks. */
#include <stdint.h>

#include "check.h"
#include "usage.h"

static char deleted[16]; /* the values that callbacks were given, in order */
static int refusing;

static int record_deletion(MPI_Comm comm, int key, void *value, void *state) {
    int size;
    (void)key, (void)state;
    OK(MPI_Comm_size(comm, &size));
    if (refusing) return MPI_ERR_OTHER;
    strcat(deleted, value);
    return MPI_SUCCESS;
}

static int copy_state(MPI_Comm comm, int key, void *state, void *value, void *copy, int *keep) {
    void *again;
    OK(MPI_Comm_get_attr(comm, key, &again, keep));
    CHECK(*keep && again == value);
    *(void **)copy = state;
    return state ? MPI_SUCCESS : MPI_ERR_NO_SPACE;
}

static int attach(MPI_Comm comm, MPI_Comm_copy_attr_function *copy, char *value, char *state) {
    int key;
    OK(MPI_Comm_create_keyval(copy, record_deletion, &key, state));
    OK(MPI_Comm_set_attr(comm, key, value));
    return key;
}

static void attach_and_free_key(MPI_Comm comm, MPI_Comm_copy_attr_function *copy, char *value, char *state) {
    int key = attach(comm, copy, value, state);
    OK(MPI_Comm_free_keyval(&key));
    CHECK_EQ(key, MPI_KEYVAL_INVALID);
}

static void check_deleted(const char *want) {
    CHECK_STR(deleted, want);
    deleted[0] = 0;
}

static void copies(void) {
    MPI_Comm original, copy;
    OK(MPI_Comm_dup(MPI_COMM_SELF, &original));
    attach_and_free_key(original, MPI_COMM_DUP_FN, "a", NULL);
    attach_and_free_key(original, MPI_COMM_NULL_COPY_FN, "b", NULL);
    attach_and_free_key(original, copy_state, "c", "C");
    OK(MPI_Comm_dup(original, &copy));
    OK(MPI_Comm_free(&original));
    check_deleted("cba");
    OK(MPI_Comm_free(&copy));
    check_deleted("Ca");
}

static void failing_callbacks(void) {
    MPI_Comm original, copy = MPI_COMM_NULL;
    OK(MPI_Comm_dup(MPI_COMM_SELF, &original));
    attach_and_free_key(original, MPI_COMM_DUP_FN, "a", NULL);
    attach_and_free_key(original, copy_state, "b", NULL);
    CHECK_CLASS(MPI_Comm_dup(original, &copy), MPI_ERR_NO_SPACE);
    CHECK(copy == MPI_COMM_NULL);
    check_deleted("a");
    refusing = 1;
    CHECK_CLASS(MPI_Comm_free(&original), MPI_ERR_OTHER);
    refusing = 0;
    OK(MPI_Comm_free(&original));
    check_deleted("ba");
}

static void old_forms(void) {
    int key, found;
    char *value;
    OK(MPI_Keyval_create(MPI_NULL_COPY_FN, record_deletion, &key, NULL));
    OK(MPI_Attr_put(MPI_COMM_WORLD, key, "a"));
    OK(MPI_Attr_put(MPI_COMM_WORLD, key, "b"));
    OK(MPI_Attr_get(MPI_COMM_WORLD, key, &value, &found));
    CHECK_STR(value, "b");
    OK(MPI_Attr_delete(MPI_COMM_WORLD, key));
    OK(MPI_Attr_get(MPI_COMM_WORLD, key, &value, &found));
    CHECK(!found);
    check_deleted("ab");
    int stale = key;
    OK(MPI_Keyval_free(&key));
    CHECK_CLASS(MPI_Attr_put(MPI_COMM_WORLD, stale, "c"), MPI_ERR_KEYVAL);
}

static void keys_have_kinds(void) {
    int key, found;
    char *value;
    OK(MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL));
    OK(MPI_Type_set_attr(MPI_INT, key, "a"));
    OK(MPI_Type_get_attr(MPI_INT, key, &value, &found));
    CHECK_STR(value, "a");
    OK(MPI_Type_delete_attr(MPI_INT, key));
    CHECK_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, key, "a"), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Win_free_keyval(&key), MPI_ERR_KEYVAL);
    OK(MPI_Type_free_keyval(&key));
}

static int predefined_value(int key) {
    int *value, found;
    OK(MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found));
    CHECK(found);
    CHECK_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, key, value), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_delete_attr(MPI_COMM_WORLD, key), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_free_keyval(&key), MPI_ERR_KEYVAL);
    return *value;
}

static void predefined(void) {
    int added;
    CHECK_EQ(predefined_value(MPI_TAG_UB), INT32_MAX);
    CHECK_EQ(predefined_value(MPI_IO), MPI_ANY_SOURCE);
    CHECK_EQ(predefined_value(MPI_HOST), MPI_PROC_NULL);
    CHECK_EQ(predefined_value(MPI_APPNUM), 0);
    CHECK(predefined_value(MPI_UNIVERSE_SIZE) >= world_size());
    OK(MPI_Add_error_class(&added));
    CHECK_EQ(predefined_value(MPI_LASTUSEDCODE), added);
}

static void flat(void) { check_flat(copies, 100000); }

static void print_deleted(void) { printf("at exit: %s\n", deleted); }

static void finalize_deletes_newest_first(void) {
    attach_and_free_key(MPI_COMM_WORLD, MPI_COMM_NULL_COPY_FN, "w", NULL);
    attach_and_free_key(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, "1", NULL);
    attach_and_free_key(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, "2", NULL);
    atexit(print_deleted);
}

static const struct test_case cases[] = {
    CASE(copies), CASE(failing_callbacks), CASE(old_forms), CASE(keys_have_kinds), CASE(predefined), CASE(flat),
    CASE(finalize_deletes_newest_first),
};

int main(int argc, char **argv) { return RUN_CASES(argc, argv, cases); }
