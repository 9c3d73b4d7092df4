/* libfabric, as Go calls it. Its data path is inline functions, which only C can reach.
 * Addresses of memory are integers: none of it is Go's. A result below zero is a libfabric error number. */
#pragma once

#include <stdint.h>

enum { SHIM_EVENTS = 32, SHIM_NAME_BYTES = 224, SHIM_TEXT_BYTES = 256, SHIM_BUSY = -11 };
enum shim_sending { SHIM_INJECT, SHIM_QUEUE, SHIM_DELIVER };

struct shim_event {
    int32_t slot;  /* or -1 for an error that belongs to no operation */
    int32_t error; /* if not 0, the port's text has the provider's reason */
    int64_t bytes;
};

struct shim_region {
    uintptr_t handle, descriptor;
    uint64_t key, base; /* what a peer reads its first byte by */
};

struct shim_port {
    char text[SHIM_TEXT_BYTES]; /* about the latest failure */
    uint8_t name[SHIM_NAME_BYTES];
    int64_t name_bytes, inject_bytes, most_bytes, most_receives;
    int32_t wait; /* a descriptor that shim_arm makes tell of work, or -1 */
    uint64_t inserted;
    struct shim_region registered;
    struct shim_event events[SHIM_EVENTS];
    struct shim_state *state;
};

/* A build without libfabric's headers has none of these functions, and never calls them. */
#if __has_include(<rdma/fabric.h>)
#define SHIM_BUILT 1
#define SHIM
#else
#define SHIM_BUILT 0
#define SHIM __attribute__((weak))
#endif

/* Loads the library and returns how many endpoints it offers. Strict asks for the provider's own keys and virtual addresses. */
SHIM int shim_load(struct shim_port *port, int strict, int ranks);
SHIM const char *shim_provider(struct shim_port *port, int offer);
SHIM const char *shim_domain(struct shim_port *port, int offer);
/* Each of the slots can have one operation under way. */
SHIM int shim_open(struct shim_port *port, int offer, int slots);
SHIM void shim_close(struct shim_port *port);
SHIM void shim_unload(struct shim_port *port);
SHIM const char *shim_explain(struct shim_port *port, int error);

SHIM int shim_register(struct shim_port *port, uintptr_t memory, uint64_t bytes, int remote, uint64_t key);
SHIM void shim_release(uintptr_t region);
SHIM int shim_insert(struct shim_port *port, uintptr_t name);
SHIM void shim_remove(struct shim_port *port, uint64_t peer);

SHIM int shim_send(struct shim_port *port, int slot, uintptr_t memory, uint64_t bytes, uintptr_t descriptor, uint64_t peer, int sending);
SHIM int shim_receive(struct shim_port *port, int slot, uintptr_t memory, uint64_t bytes, uintptr_t descriptor);
SHIM int shim_read(struct shim_port *port, int slot, uintptr_t memory, uint64_t bytes, uintptr_t descriptor, uint64_t peer,
              uint64_t base, uint64_t key);
/* Makes progress, and returns how many events it has stored. */
SHIM int shim_reap(struct shim_port *port);
/* Returns 0 if it is safe to sleep on the descriptor. */
SHIM int shim_arm(struct shim_port *port);
