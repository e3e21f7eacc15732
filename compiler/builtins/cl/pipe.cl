// Pipes: rings of packets, in which no work-item ever waits for another.
//
// Each end counts the packets that have been reserved there, and the reservations that are open. When the last open
// one is committed, the other end is shown how far this one has come. The driver makes the header: its first two
// fields, and then zeros.

typedef struct {
    // The position after the last reserved packet, above OPEN_BITS bits that count reservations.
    ulong reserved;
    // The position up to which all is committed.
    ulong committed;
} __attribute__((aligned(64))) PipeEnd;

typedef struct {
    uint capacity, packet_bytes;
    PipeEnd reading, writing;
} __attribute__((aligned(128))) Pipe;

#define OPEN_BITS 24
#define MOST_OPEN ((1UL << OPEN_BITS) - 1)
#define PIPE(handle) ((global Pipe *)(ulong)(handle))

// Positions wrap here, at a multiple of the capacity.
static ulong period(global Pipe *ring) { return (ULONG_MAX >> OPEN_BITS) / ring->capacity * ring->capacity; }

static ulong packets_between(global Pipe *ring, ulong from, ulong to) {
    return to >= from ? to - from : to + period(ring) - from;
}

// A reservation is its first position plus one, so that 0 is not valid either.
static reserve_id_t reserve(global Pipe *ring, uint count, bool writes) {
    global PipeEnd *own = writes ? &ring->writing : &ring->reading, *other = writes ? &ring->reading : &ring->writing;
    for (;;) {
        ulong state = __oxcl_atomic_load(&own->reserved), start = state >> OPEN_BITS;
        ulong limit = __oxcl_atomic_load(&other->committed), end = start + count, next = state;
        ulong held = writes ? packets_between(ring, limit, start) : packets_between(ring, start, limit);
        if (count <= (writes ? ring->capacity - held : held) && (state & MOST_OPEN) < MOST_OPEN) {
            next = (end < period(ring) ? end : end - period(ring)) << OPEN_BITS | (state & MOST_OPEN) + 1;
        }
        // A refusal too holds only if this end has not moved meanwhile.
        if (__oxcl_atomic_cmpxchg(&own->reserved, state, next) == state) {
            return next == state ? CLK_NULL_RESERVE_ID : (reserve_id_t)(start + 1);
        }
    }
}

bool is_valid_reserve_id(reserve_id_t id) { return (ulong)id != 0 && (ulong)id != (ulong)CLK_NULL_RESERVE_ID; }

static void commit(global Pipe *ring, global PipeEnd *own, reserve_id_t id) {
    if (!is_valid_reserve_id(id)) return;
    ulong state = __oxcl_atomic_sub(&own->reserved, 1), end = state >> OPEN_BITS;
    if ((state & MOST_OPEN) != 1) return;
    // A later commit may have overtaken this one.
    for (;;) {
        ulong shown = __oxcl_atomic_load(&own->committed);
        if (packets_between(ring, shown, end) > ring->capacity) return;
        if (__oxcl_atomic_cmpxchg(&own->committed, shown, end) == shown) return;
    }
}

static global uchar *packet(global Pipe *ring, reserve_id_t id, uint index) {
    return (global uchar *)(ring + 1) + ((ulong)id - 1 + index) % ring->capacity * ring->packet_bytes;
}

#define PIPE_END(verb, Handle, end, writes, Packet, copy)                                                              \
    reserve_id_t reserve_##verb##_pipe(Handle p, uint count) { return reserve(PIPE(p), count, writes); }               \
    void commit_##verb##_pipe(Handle p, reserve_id_t id) { commit(PIPE(p), &PIPE(p)->end, id); }                       \
    int __##verb##_pipe(Handle p, reserve_id_t id, uint index, Packet data, uint bytes) {                              \
        if (!is_valid_reserve_id(id) || bytes > PIPE(p)->packet_bytes) return -1;                                      \
        global uchar *slot = packet(PIPE(p), id, index);                                                               \
        copy;                                                                                                          \
        return 0;                                                                                                      \
    }                                                                                                                  \
    int __##verb##_pipe(Handle p, Packet data, uint bytes) {                                                           \
        if (bytes > PIPE(p)->packet_bytes) return -1;                                                                  \
        reserve_id_t id = reserve_##verb##_pipe(p, 1);                                                                 \
        int status = __##verb##_pipe(p, id, 0, data, bytes);                                                           \
        commit_##verb##_pipe(p, id);                                                                                   \
        return status;                                                                                                 \
    }                                                                                                                  \
    uint get_pipe_max_packets(Handle p) { return PIPE(p)->capacity; }                                                  \
    uint get_pipe_num_packets(Handle p) {                                                                              \
        ulong read = __oxcl_atomic_load(&PIPE(p)->reading.committed);                                                  \
        ulong written = __oxcl_atomic_load(&PIPE(p)->writing.committed);                                               \
        return min(packets_between(PIPE(p), read, written), (ulong)PIPE(p)->capacity);                                 \
    }                                                                                                                  \
    FOR_A_GROUP(work_group, get_local_linear_id(), verb, Handle)                                                       \
    FOR_A_GROUP(sub_group, get_sub_group_local_id(), verb, Handle)

#define FOR_A_GROUP(group, item, verb, Handle)                                                                         \
    reserve_id_t group##_reserve_##verb##_pipe(Handle p, uint count) {                                                 \
        ulong id = item == 0 ? (ulong)reserve_##verb##_pipe(p, count) : 0;                                             \
        return (reserve_id_t)group##_broadcast(id, 0);                                                                 \
    }                                                                                                                  \
    void group##_commit_##verb##_pipe(Handle p, reserve_id_t id) {                                                     \
        group##_barrier(CLK_GLOBAL_MEM_FENCE);                                                                         \
        if (item == 0) commit_##verb##_pipe(p, id);                                                                    \
    }

PIPE_END(read, read_only pipe char, reading, false, void *, __builtin_memcpy(data, slot, (size_t)bytes))
PIPE_END(write, write_only pipe char, writing, true, const void *, __builtin_memcpy(slot, data, (size_t)bytes))
