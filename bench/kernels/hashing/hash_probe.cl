// The probe side of a hash join, with open addressing.
//> let n=500009 slots=65536
//> global n
//> local 256
//> in n: uint random 1 40
//> in n: uint random 0 1e6
//> in slots: uint random 0 40, int random 0 1e6
//> out n: int
//> value uint slots-1
//> value uint n

typedef struct {
    uint key;
    int payload;
} Slot;

#define EMPTY 0
#define MOST_PROBES 8

uint slot_of(uint key, uint partition)
{
    uint h = rotate(key * 0xcc9e2d51u, 15u) * 0x1b873593u ^ partition;
    h = (h ^ h >> 13) * 0xc2b2ae35u;
    return h ^ h >> 16;
}

__kernel void hash_probe(__global const uint *keys, __global const uint *partitions, __global const Slot *table,
                         __global int *payloads, uint mask, uint n)
{
    uint row = get_global_id(0);
    if (row >= n)
        return;
    uint key = keys[row], home = slot_of(key, partitions[row]);
    for (uint probe = 0; probe < MOST_PROBES; probe++) {
        Slot slot = table[(home + probe) & mask];
        if (slot.key == key) {
            payloads[row] = slot.payload;
            return;
        }
        if (slot.key == EMPTY)
            break;
    }
    payloads[row] = -1;
}
