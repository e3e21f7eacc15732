// Fermat's test of many 32-bit numbers, by repeated squaring.
//> let n=40009
//> global n
//> local 64
//> in n: uint random 3 4e9
//> out n: uint
//> value uint n

uint power_modulo(ulong base, uint exponent, uint modulus)
{
    ulong result = 1;
    for (; exponent != 0; exponent >>= 1) {
        if (exponent & 1)
            result = result * base % modulus;
        base = base * base % modulus;
    }
    return result;
}

__kernel void modular_powers(__global const uint *numbers, __global uint *residues, uint count)
{
    size_t i = get_global_id(0);
    if (i < count)
        residues[i] = power_modulo(2, (numbers[i] | 1) - 1, numbers[i] | 1);
}
