// One colour of a checkerboard Metropolis sweep over 8-bit spins.
//> let w=1502 h=1002
//> global w/2 h
//> inout w*h: char random 0 2
//> in 5: float ramp 1 -0.22
//> value int w
//> value int h
//> value int 1
//> value uint 20011

uint scramble(uint x)
{
    x = (x ^ (x >> 16)) * 0x45d9f3bu;
    x = (x ^ (x >> 16)) * 0x45d9f3bu;
    return x ^ (x >> 16);
}

__kernel void ising_sweep(__global char *spins, __constant float *acceptance, int w, int h, int colour, uint seed)
{
    int y = get_global_id(1);
    int x = 2 * get_global_id(0) + ((y + colour) & 1);
    int left = x == 0 ? w - 1 : x - 1, right = x == w - 1 ? 0 : x + 1;
    int above = y == 0 ? h - 1 : y - 1, below = y == h - 1 ? 0 : y + 1;
    char own = spins[y * w + x];
    int up = spins[y * w + left] + spins[y * w + right] + spins[above * w + x] + spins[below * w + x];
    int agreeing = own ? up : 4 - up;
    float chance = (scramble(seed + scramble(y * w + x)) >> 8) * 0x1p-24f;
    if (chance < acceptance[agreeing])
        spins[y * w + x] = !own;
}
