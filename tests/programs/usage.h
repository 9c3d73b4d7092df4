/* What a process holds of the system, and a check that a loop leaves it flat. */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

/* Data pages only, as code pages come in whenever a path is first taken. A shared page counts by its share. */
static inline long resident_kb(void) {
    FILE *rollup = fopen("/proc/self/smaps_rollup", "r");
    CHECK(rollup != NULL);
    long total = 0;
    for (char line[200]; fgets(line, sizeof line, rollup);)
        if (!strncmp(line, "Anonymous:", 10) || !strncmp(line, "Pss_Shmem:", 10)) total += atol(line + 10);
    fclose(rollup);
    return total;
}

static inline long descriptor_count(void) {
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder != NULL);
    long entries = 0;
    for (; readdir(folder); entries++) continue;
    closedir(folder);
    return entries;
}

static inline long mapping_count(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    long lines = 0;
    for (int c; (c = getc(maps)) != EOF;) lines += c == '\n';
    fclose(maps);
    return lines;
}

#define CHECK_AT_MOST(value, limit)                                                                        \
    do {                                                                                                   \
        long measured = (value), most = (limit);                                                           \
        if (measured > most) {                                                                             \
            fprintf(stderr, "%s:%d: %s is %ld, above %ld\n", __FILE__, __LINE__, #value, measured, most); \
            exit(1);                                                                                       \
        }                                                                                                  \
    } while (0)

/* Runs a round many times. After the first quarter, nothing may grow by more than a little. */
static inline void check_flat(void (*round)(void), int rounds) {
    for (int i = 0; i < rounds / 4; i++) round();
    long descriptors = descriptor_count(), mappings = mapping_count(), kb = resident_kb();
    for (int i = rounds / 4; i < rounds; i++) round();
    CHECK_AT_MOST(resident_kb() - kb, 256);
    CHECK_AT_MOST(descriptor_count() - descriptors, 2);
    CHECK_AT_MOST(mapping_count() - mappings, 8);
}
