// The 24 rounds of a Keccak permutation, with given round constants, on a state for each work-item.
//> let n=20011
//> global n
//> local 64
//> in n*4: ulong random 0 1e19
//> in 24: ulong random 0 1e19
//> out n*4: ulong
//> value uint n

void round_of(ulong *state, ulong constant_of_round)
{
    ulong parity[5];
    for (int x = 0; x < 5; x++)
        parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
    for (int i = 0; i < 25; i++)
        state[i] ^= parity[(i + 4) % 5] ^ rotate(parity[(i + 1) % 5], 1ul);
    ulong moving = state[1];
    for (int t = 0, x = 1, y = 0; t < 24; t++) {
        int row = (2 * x + 3 * y) % 5;
        x = y;
        y = row;
        ulong displaced = state[5 * y + x];
        state[5 * y + x] = rotate(moving, (ulong)((t + 1) * (t + 2) / 2));
        moving = displaced;
    }
    for (int y = 0; y < 25; y += 5) {
        for (int x = 0; x < 5; x++)
            parity[x] = state[y + x];
        for (int x = 0; x < 5; x++)
            state[y + x] ^= ~parity[(x + 1) % 5] & parity[(x + 2) % 5];
    }
    state[0] ^= constant_of_round;
}

__kernel void sponge_rounds(__global const ulong *messages, __constant ulong *constants, __global ulong *digests, uint count)
{
    size_t id = get_global_id(0);
    if (id >= count)
        return;
    ulong state[25] = {0};
    for (int i = 0; i < 4; i++)
        state[i] = messages[4 * id + i];
    for (int round = 0; round < 24; round++)
        round_of(state, constants[round]);
    for (int i = 0; i < 4; i++)
        digests[4 * id + i] = state[i];
}
