// Squares 256-bit numbers repeatedly, keeping the low half and folding in the high one.
//> let n=20011
//> global n
//> local 64
//> inout n: uint[8] random 0 4e9
//> value int n
//> value int 12

typedef struct { uint limb[8]; } Big;

void square(Big *x)
{
    uint wide[16] = {0};
    for (int i = 0; i < 8; i++) {
        ulong carry = 0;
        for (int j = 0; j < 8; j++) {
            carry += (ulong)x->limb[i] * x->limb[j] + wide[i + j];
            wide[i + j] = (uint)carry;
            carry >>= 32;
        }
        wide[i + 8] = (uint)carry;
    }
    ulong carry = 0;
    for (int i = 0; i < 8; i++) {
        carry += wide[i] + 38UL * wide[i + 8];
        x->limb[i] = (uint)carry;
        carry >>= 32;
    }
}

__kernel void big_squares(__global Big *numbers, int n, int rounds)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    Big x = numbers[i];
    while (rounds-- > 0)
        square(&x);
    numbers[i] = x;
}
