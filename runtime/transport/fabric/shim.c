#include "shim.h"

#if SHIM_BUILT

#include <dlfcn.h>
#include <pthread.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(SHIM_BUSY == -FI_EAGAIN, "as Go tests for it");

/* FI_MR_BASIC, whose name newer headers warn about. */
enum { BASIC_REGISTRATION = 1 };
/* Of other jobs. More of them work: this only sizes queues. */
enum { SPARE_PEERS = 14 };

struct shim_state {
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_fabric) *open_fabric;
    __typeof__(fi_strerror) *strerror;
    struct fi_info *offers, *chosen;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *peers;
    struct fid_cq *queue;
    struct fid_ep *endpoint;
    struct fi_context2 *contexts;
    int slots;
};

/* Some providers install signal handlers when they are loaded or opened, and some start threads.
 * The host's handlers are put back, and the threads are born with all signals blocked. */
struct signals {
    sigset_t mask;
    struct sigaction actions[SIGSYS + 1];
};

static void shelter(struct signals *saved) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved->mask);
    for (int number = 1; number <= SIGSYS; number++) sigaction(number, NULL, &saved->actions[number]);
}

static void restore(const struct signals *saved) {
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction now;
        sigaction(number, NULL, &now);
        if (now.sa_handler != saved->actions[number].sa_handler) sigaction(number, &saved->actions[number], NULL);
    }
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
}

static int failed(struct shim_port *port, const char *step, int error) {
    if (error < 0) snprintf(port->text, sizeof port->text, "%s: %s", step, shim_explain(port, error));
    return error < 0 ? error : 0;
}

static int find_offers(struct shim_port *port, int strict) {
    struct shim_state *s = port->state;
    void *library = dlopen("libfabric.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library || !(s->getinfo = dlsym(library, "fi_getinfo")) || !(s->dupinfo = dlsym(library, "fi_dupinfo")) ||
        !(s->freeinfo = dlsym(library, "fi_freeinfo")) || !(s->open_fabric = dlsym(library, "fi_fabric")) ||
        !(s->strerror = dlsym(library, "fi_strerror"))) {
        snprintf(port->text, sizeof port->text, "%s", dlerror());
        return -FI_ENOSYS;
    }
    struct fi_info *hints = s->dupinfo(NULL);
    if (!hints) return failed(port, "fi_dupinfo", -FI_ENOMEM);
    hints->caps = FI_MSG | FI_RMA | FI_SEND | FI_RECV | FI_READ | FI_REMOTE_READ;
    hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_RX_CQ_DATA;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->mr_mode =
        strict ? BASIC_REGISTRATION : FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    int count = failed(port, "fi_getinfo", s->getinfo(FI_VERSION(1, 9), NULL, NULL, 0, hints, &s->offers));
    s->freeinfo(hints);
    for (struct fi_info *offer = s->offers; count >= 0 && offer; offer = offer->next) count++;
    return count;
}

int shim_load(struct shim_port *port, int strict, int ranks) {
    if (!(port->state = calloc(1, sizeof *port->state))) return -FI_ENOMEM;
    /* The registration cache would watch the allocator by patching it. */
    setenv("FI_MR_CACHE_MONITOR", "disabled", 1);
    setenv("FI_MR_CACHE_MAX_COUNT", "0", 1);
    setenv("IPATH_NO_BACKTRACE", "1", 0);
    /* rxm sizes its buffers and rings from these. A link has at most 32 packets on their way, so the defaults
     * only cost memory: 90 MB at once, and more for millions of messages as the rings are first touched. */
    char universe[16];
    snprintf(universe, sizeof universe, "%d", ranks + SPARE_PEERS);
    setenv("FI_UNIVERSE_SIZE", universe, 0);
    setenv("FI_OFI_RXM_MSG_RX_SIZE", "128", 0);
    setenv("FI_OFI_RXM_MSG_TX_SIZE", "128", 0);
    struct signals saved;
    shelter(&saved);
    int count = find_offers(port, strict);
    restore(&saved);
    return count;
}

static struct fi_info *offer_at(struct shim_port *port, int index) {
    struct fi_info *offer = port->state->offers;
    while (index-- > 0) offer = offer->next;
    return offer;
}

const char *shim_provider(struct shim_port *port, int offer) { return offer_at(port, offer)->fabric_attr->prov_name; }
const char *shim_domain(struct shim_port *port, int offer) { return offer_at(port, offer)->domain_attr->name; }
const char *shim_explain(struct shim_port *port, int error) { return port->state->strerror(abs(error)); }

static int open_queue(struct shim_port *port) {
    struct shim_state *s = port->state;
    struct fi_cq_attr wanted = {.size = 2 * (size_t)s->slots, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    if (fi_cq_open(s->domain, &wanted, &s->queue, NULL) == 0) {
        if (fi_control(&s->queue->fid, FI_GETWAIT, &port->wait) != 0) port->wait = -1;
        return 0;
    }
    wanted.wait_obj = FI_WAIT_NONE;
    return fi_cq_open(s->domain, &wanted, &s->queue, NULL);
}

static int open_endpoint(struct shim_port *port) {
    struct shim_state *s = port->state;
    struct fi_av_attr table = {.type = s->chosen->domain_attr->av_type};
    size_t name_bytes = sizeof port->name;
    int error;
    if ((error = failed(port, "fi_fabric", s->open_fabric(s->chosen->fabric_attr, &s->fabric, NULL))) ||
        (error = failed(port, "fi_domain", fi_domain(s->fabric, s->chosen, &s->domain, NULL))) ||
        (error = failed(port, "fi_av_open", fi_av_open(s->domain, &table, &s->peers, NULL))) ||
        (error = failed(port, "fi_cq_open", open_queue(port))) ||
        (error = failed(port, "fi_endpoint", fi_endpoint(s->domain, s->chosen, &s->endpoint, NULL))) ||
        (error = failed(port, "fi_ep_bind", fi_ep_bind(s->endpoint, &s->peers->fid, 0))) ||
        (error = failed(port, "fi_ep_bind", fi_ep_bind(s->endpoint, &s->queue->fid, FI_TRANSMIT | FI_RECV))) ||
        (error = failed(port, "fi_enable", fi_enable(s->endpoint))) ||
        (error = failed(port, "fi_getname", fi_getname(&s->endpoint->fid, port->name, &name_bytes))))
        return error;
    port->name_bytes = (int64_t)name_bytes;
    port->inject_bytes = (int64_t)s->chosen->tx_attr->inject_size;
    port->most_receives = (int64_t)s->chosen->rx_attr->size;
    port->most_bytes = s->chosen->ep_attr->max_msg_size > INT32_MAX ? INT32_MAX : (int64_t)s->chosen->ep_attr->max_msg_size;
    return 0;
}

int shim_open(struct shim_port *port, int offer, int slots) {
    struct shim_state *s = port->state;
    s->chosen = offer_at(port, offer), s->slots = slots, port->wait = -1;
    if (!(s->contexts = calloc((size_t)slots, sizeof *s->contexts))) return failed(port, "calloc", -FI_ENOMEM);
    struct signals saved;
    shelter(&saved);
    int error = open_endpoint(port);
    restore(&saved);
    return error;
}

#define CLOSE(object) ((object) ? (void)fi_close(&(object)->fid) : (void)0, (object) = NULL)

/* The pool's region must outlive the endpoint's operations, and be gone before the domain. */
void shim_close(struct shim_port *port) {
    struct shim_state *s = port->state;
    CLOSE(s->endpoint);
    shim_release(port->registered.handle);
    port->registered.handle = 0;
    CLOSE(s->queue), CLOSE(s->peers), CLOSE(s->domain), CLOSE(s->fabric);
    free(s->contexts);
    s->contexts = NULL;
}

void shim_unload(struct shim_port *port) {
    if (port->state && port->state->offers) port->state->freeinfo(port->state->offers);
    free(port->state);
}

int shim_register(struct shim_port *port, uintptr_t memory, uint64_t bytes, int remote, uint64_t key) {
    struct shim_state *s = port->state;
    struct fid_mr *region;
    int mode = s->chosen->domain_attr->mr_mode;
    size_t key_bytes = s->chosen->domain_attr->mr_key_size;
    if (key_bytes > 0 && key_bytes < sizeof key) key &= (UINT64_C(1) << 8 * key_bytes) - 1;
    uint64_t access = remote ? FI_REMOTE_READ : FI_SEND | FI_RECV | FI_READ;
    int error = fi_mr_reg(s->domain, (void *)memory, bytes, access, 0, key, 0, &region, NULL);
    if (!error && mode & FI_MR_ENDPOINT && ((error = fi_mr_bind(region, &s->endpoint->fid, 0)) || (error = fi_mr_enable(region))))
        fi_close(&region->fid);
    if (error) return failed(port, "fi_mr_reg", error);
    port->registered = (struct shim_region){
        (uintptr_t)region, (uintptr_t)fi_mr_desc(region), fi_mr_key(region),
        mode & (FI_MR_VIRT_ADDR | BASIC_REGISTRATION) ? memory : 0,
    };
    return 0;
}

void shim_release(uintptr_t region) {
    if (region) fi_close(&((struct fid_mr *)region)->fid);
}

int shim_insert(struct shim_port *port, uintptr_t name) {
    int count = fi_av_insert(port->state->peers, (void *)name, 1, &port->inserted, 0, NULL);
    return failed(port, "fi_av_insert", count == 0 ? -FI_EADDRNOTAVAIL : count);
}

void shim_remove(struct shim_port *port, uint64_t peer) { fi_av_remove(port->state->peers, &peer, 1, 0); }

int shim_send(struct shim_port *port, int slot, uintptr_t memory, uint64_t bytes, uintptr_t descriptor, uint64_t peer, int sending) {
    struct shim_state *s = port->state;
    if (sending == SHIM_INJECT) return (int)fi_inject(s->endpoint, (void *)memory, bytes, peer);
    struct fi_msg message = {
        .msg_iov = &(struct iovec){(void *)memory, bytes}, .desc = &(void *){(void *)descriptor}, .iov_count = 1,
        .addr = peer, .context = &s->contexts[slot],
    };
    return (int)fi_sendmsg(s->endpoint, &message, FI_COMPLETION | (sending == SHIM_DELIVER ? FI_DELIVERY_COMPLETE : 0));
}

int shim_receive(struct shim_port *port, int slot, uintptr_t memory, uint64_t bytes, uintptr_t descriptor) {
    struct shim_state *s = port->state;
    return (int)fi_recv(s->endpoint, (void *)memory, bytes, (void *)descriptor, FI_ADDR_UNSPEC, &s->contexts[slot]);
}

int shim_read(struct shim_port *port, int slot, uintptr_t memory, uint64_t bytes, uintptr_t descriptor, uint64_t peer,
              uint64_t base, uint64_t key) {
    struct shim_state *s = port->state;
    return (int)fi_read(s->endpoint, (void *)memory, bytes, (void *)descriptor, peer, base, key, &s->contexts[slot]);
}

static int32_t slot_of(const struct shim_state *s, const void *context) {
    uintptr_t slot = ((uintptr_t)context - (uintptr_t)s->contexts) / sizeof *s->contexts;
    return slot < (uintptr_t)s->slots ? (int32_t)slot : -1;
}

int shim_reap(struct shim_port *port) {
    struct shim_state *s = port->state;
    struct fi_cq_msg_entry done[SHIM_EVENTS];
    int count = (int)fi_cq_read(s->queue, done, SHIM_EVENTS);
    for (int i = 0; i < count; i++) port->events[i] = (struct shim_event){slot_of(s, done[i].op_context), 0, (int64_t)done[i].len};
    if (count != -FI_EAVAIL) return count == -FI_EAGAIN ? 0 : count;

    /* The reason is in the entry, and not in errno. */
    struct fi_cq_err_entry entry = {0};
    char room[SHIM_TEXT_BYTES / 2] = "";
    if ((count = (int)fi_cq_readerr(s->queue, &entry, 0)) <= 0) return count == -FI_EAGAIN ? 0 : count;
    const char *reason = fi_cq_strerror(s->queue, entry.prov_errno, entry.err_data, room, sizeof room);
    snprintf(port->text, sizeof port->text, "%s", entry.prov_errno && reason ? reason : "");
    port->events[0] = (struct shim_event){slot_of(s, entry.op_context), entry.err ? entry.err : FI_EOTHER, 0};
    return 1;
}

int shim_arm(struct shim_port *port) {
    struct fid *queue = &port->state->queue->fid;
    return fi_trywait(port->state->fabric, &queue, 1);
}

#endif
